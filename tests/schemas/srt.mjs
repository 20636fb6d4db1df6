// Prints the keys of the schema that srt exports. The argument is the package's main file.
const { SandboxRuntimeConfigSchema } = await import(process.argv[2]);

function print(schema, prefix) {
  const { typeName, innerType, schema: refined, in: piped, type, options } = schema._def;
  const inner = innerType ?? refined ?? piped;
  if (inner) {
    print(inner, prefix);
  } else if (typeName === "ZodArray") {
    print(type, prefix);
  } else if (typeName === "ZodObject") {
    for (const [key, value] of Object.entries(schema.shape)) {
      console.log(prefix + key);
      print(value, `${prefix}${key}.`);
    }
  } else {
    options?.forEach((option) => print(option, prefix));
  }
}

print(SandboxRuntimeConfigSchema, "");
