//! The names that have no bearing on what commands and the file and web tools can reach. Among them
//! are those of hooks, plugins, helpers and MCP servers, which the sandbox never confines, and
//! those that say how other settings files count.

use crate::backend::keys::Names;

/// Keys at the top. Their types matter, since one wrong type costs the whole file.
pub const FLAGS: Names = Names(
    "agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp \
     allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly \
     allowNestedModelAccessUnderForceLogin alwaysThinkingEnabled autoCompactEnabled \
     autoContinueAtUsageLimit autoDreamEnabled autoMemoryEnabled autoScrollEnabled \
     autoUploadSessions awaySummaryEnabled bashEditDiffEnabled channelsEnabled \
     clawdFileProgressEnabled disableAgentView disableAllHooks disableBundledSkills \
     disableClaudeAiConnectors disableCommandPluginSources disableLocalMcpServers \
     disableRemoteControl disableReplyCheck disableSideloadFlags disableSkillShellExecution \
     disableWindowsBashCommandSplit disableWorkflows doneMeansMerged emojiCompletionEnabled \
     enableAllProjectMcpServers enableArtifact enableWorkflows enforceAvailableModels fastMode \
     fastModePerSessionOptIn fileCheckpointingEnabled forceRemoteSettingsRefresh idleCompaction \
     includeGitInstructions inputNeededNotifEnabled isolatePeerMachines keepAwakeWhileWorking \
     precomputeCompactionEnabled prefersReducedMotion promptSuggestionEnabled \
     remoteControlAtStartup respectGitignore respondToBashCommands responseComparisonEnabled \
     sessionTitleUpdatesEnabled showClearContextOnPlanAccept showMessageTimestamps \
     showThinkingSummaries showTurnDuration skipDangerousModePermissionPrompt \
     skipWebFetchPreflight skipWorkflowUsageWarning spinnerTipsEnabled switchModelsOnFlag \
     syncClaudeAiPlugins syncClaudeAiSkills syntaxHighlightingDisabled \
     terminalProgressBarEnabled terminalTitleFromRename todoFeatureEnabled \
     totalTokensReminderAfterUserTurn verbose wheelScrollAccelerationEnabled \
     workflowKeywordTriggerEnabled wslInheritsWindowsSettings",
);

pub const TEXTS: Names = Names(
    "$schema advisorModel agent apiKeyHelper attributionProject awsAuthRefresh \
     awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh \
     language minimumVersion model modelCatalogPublicKey modelCatalogUrl otelHeadersHelper \
     outputStyle plansDirectory pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper \
     requiredMaximumVersion requiredMinimumVersion timeZone",
);

pub const NUMBERS: Names = Names(
    "cleanupPeriodDays desktopSessionCleanupPeriodDays skillListingMaxDescChars \
     totalTokensReminderBudget",
);

/// Keys at the top whose values are not looked at.
pub const OTHERS: Names = Names(
    "additionalMarketplaces allowedChannelPlugins allowedHttpHookUrls allowedMarketplaces \
     allowedMcpServers allowedProviders appendPlugins askUserQuestionTimeout attribution \
     attributionProjectPolicy autoCompactOfferAnswer autoCompactRaisedForLoad autoCompactWindow \
     autoMode autoUpdatesChannel availableModels availableModelsMatch bashOutputMaxChars \
     blockedMarketplaces breakReminder claudeMdExcludes companyAnnouncements \
     crossSessionInbound daemonColdStart defaultShell defaultView deniedMcpServers deniedModels \
     desktopMcpServersListScope dialogExpiry disableArtifact disableDeepLinkRegistration \
     disabledMcpjsonServers editorMode effortLevel enabledMcpjsonServers enabledPlugins \
     extraKnownMarketplaces fallbackModel feedbackDrafts feedbackSurveyRate fileSuggestion \
     fiveHourStopPercent footerLinksRegexes forceLoginGatewayUrl forceLoginMethod \
     forceLoginOrgUUID gatewayInternalNetworks hooks httpHookAllowedEnvVars includeCoAuthoredBy \
     inferenceIdpOidc keybindingFlavor lockedEffortLevel managedMcpServers \
     managedSourcesBehavior maxEffortLevel maxProseWidth modelOverrides modelPicker \
     modelPricing modelProposedGoals modelSettings parentSettingsBehavior pluginConfigs \
     pluginRedirects pluginSuggestionMarketplaces precomputeArmTokens preferredNotifChannel \
     prependPlugins promptCacheTtl quietHours remote remoteControl remoteMessageReceipts \
     skillListingBudgetFraction skillOverrides skipAutoPermissionPrompt spellcheck \
     spinnerTipsOverride spinnerVerbs sshConfigs sshHostCommands statusLine \
     strictKnownMarketplaces strictPluginOnlyCustomization subagentPromptCacheTtl \
     subagentStatusLine taskOutputMaxChars teammateMode theme timeFormat totalTokensReminder \
     tui ultracode useAutoModeDuringPlan viewMode vimInsertModeRemaps voice voiceEnabled \
     workflowSizeGuideline worktree",
);

/// Keys of older versions or of other files, which people still write at the top.
pub const WITHOUT_EFFECT: Names = Names(
    "allowedTools autoUpdaterStatus autoUpdates feedbackSurveyState ignorePatterns mcpServers",
);

/// A rule on one of these says whether the tool runs, and not what it reaches. The search is hosted.
pub const TOOLS: Names = Names(
    "Agent AgentOutputTool Artifact AskUserQuestion Bash BashOutput CronCreate CronDelete \
     CronList EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree KillBash KillShell LS \
     ListMcpResourcesTool Monitor NotebookRead PowerShell Projects ProposeGoal ProposeSkills \
     PushNotification ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications \
     RefreshMcpTools RemoteTrigger ReportFindings ScheduleWakeup SendMessage Skill SlashCommand \
     Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoRead TodoWrite \
     ToolSearch WebSearch Workflow",
);
