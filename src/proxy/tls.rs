//! This run's certificate authority, whose key never leaves memory, and the trust in real servers.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use tokio::time::timeout;
use tokio_rustls::rustls::crypto::{self, CryptoProvider};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::clients::BUNDLE_VARIABLES;
use super::stream::{HANDSHAKE_WITHIN, Stream};
use crate::pattern::Host;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A wildcard mask must not let a command fill memory with certificates.
const MOST_KEPT: usize = 256;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Without an authority it costs nothing until it is used.
#[derive(Default)]
pub struct Tls {
    authority: Option<Authority>,
    roots: OnceCell<Vec<CertificateDer<'static>>>,
    connector: OnceCell<TlsConnector>,
}

struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: CertificateDer<'static>,
    acceptors: RefCell<HashMap<Host, TlsAcceptor>>,
}

impl Tls {
    pub fn with_authority() -> io::Result<Self> {
        Ok(Self {
            authority: Some(Authority::new().map_err(io::Error::other)?),
            ..Self::default()
        })
    }

    /// Trusts nothing but the authority of `server`.
    #[cfg(any(test, fuzzing))]
    pub fn trusting(server: &Self) -> io::Result<Self> {
        let authority = server.authority.iter();
        let roots = Vec::from_iter(authority.map(|authority| authority.certificate.clone()));
        Ok(Self {
            roots: roots.into(),
            ..Self::with_authority()?
        })
    }

    /// The system's, and those that the user has named to a client.
    fn roots(&self) -> &[CertificateDer<'static>] {
        self.roots.get_or_init(|| {
            let files = BUNDLE_VARIABLES.into_iter().filter_map(std::env::var_os);
            let mut roots = rustls_native_certs::load_native_certs().certs;
            roots.extend(
                files
                    .flat_map(CertificateDer::pem_file_iter)
                    .flat_map(|file| file.map_while(Result::ok)),
            );
            roots.sort_by(|a, b| a.as_ref().cmp(b));
            roots.dedup();
            roots
        })
    }

    /// All that a client inside should trust, if that differs from outside.
    pub fn bundle(&self) -> Option<String> {
        let own = &self.authority.as_ref()?.certificate;
        Some([own].into_iter().chain(self.roots()).map(pem).collect())
    }

    pub fn has_authority(&self) -> bool {
        self.authority.is_some()
    }

    /// Fails unless the server proves to be `name`.
    pub async fn connect(&self, name: &str, server: Stream) -> io::Result<Stream> {
        let builder =
            ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.map_err(io::Error::other)?;
        let connector = self.connector.get_or_init(|| {
            let mut trusted = RootCertStore::empty();
            trusted.add_parsable_certificates(self.roots().iter().cloned());
            let config = builder.with_root_certificates(trusted);
            TlsConnector::from(Arc::new(config.with_no_client_auth()))
        });
        let name = ServerName::try_from(name.trim_matches(['[', ']']).to_owned())
            .map_err(io::Error::other)?;
        let stream = timeout(HANDSHAKE_WITHIN, connector.connect(name, server)).await??;
        Ok(Box::new(stream))
    }

    /// Answers a client as `host`, whatever name it asks for.
    pub async fn accept(&self, host: &Host, client: Stream) -> io::Result<Stream> {
        let authority = self.authority.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        let acceptor = authority.acceptor(host).map_err(io::Error::other)?;
        let stream = timeout(HANDSHAKE_WITHIN, acceptor.accept(client)).await??;
        Ok(Box::new(stream))
    }
}

impl Authority {
    fn new() -> Result<Self, rcgen::Error> {
        let mut own = parameters(Vec::new(), "fencec, for one run")?;
        let key = KeyPair::generate()?;
        own.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        own.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let certificate = own.self_signed(&key)?.der().clone();
        Ok(Self {
            issuer: Issuer::new(own, key),
            certificate,
            acceptors: RefCell::default(),
        })
    }

    fn acceptor(&self, host: &Host) -> Result<TlsAcceptor, AnyError> {
        let mut kept = self.acceptors.borrow_mut();
        if let Some(known) = kept.get(host) {
            return Ok(known.clone());
        }
        let acceptor = TlsAcceptor::from(Arc::new(self.server_config(host)?));
        if kept.len() == MOST_KEPT {
            kept.clear();
        }
        kept.insert(host.clone(), acceptor.clone());
        Ok(acceptor)
    }

    /// With a new certificate for `host`.
    fn server_config(&self, host: &Host) -> Result<ServerConfig, AnyError> {
        let names = match host {
            Host::Loopback => ["localhost", "127.0.0.1", "::1"].map(String::from).into(),
            Host::Name(name) => vec![name.clone()],
            Host::Address(address) => vec![address.to_string()],
        };
        let mut own = parameters(names, "fencec")?;
        let key = KeyPair::generate()?;
        own.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        own.use_authority_key_identifier_extension = true;
        let chain = vec![own.signed_by(&key, &self.issuer)?.der().clone()];
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let builder = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?;
        let mut config = builder.with_no_client_auth().with_single_cert(chain, key)?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(config)
    }
}

fn pem(certificate: &CertificateDer) -> String {
    let chunks = certificate.chunks(48);
    let lines: Vec<String> = chunks.map(|line| BASE64_STANDARD.encode(line)).collect();
    let body = lines.join("\n");
    format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
}

#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange, but the other provider takes minutes to build"
)]
fn provider() -> Arc<CryptoProvider> {
    crypto::ring::default_provider().into()
}

fn parameters(names: Vec<String>, common_name: &str) -> Result<CertificateParams, rcgen::Error> {
    let mut own = CertificateParams::new(names)?;
    own.distinguished_name.push(DnType::CommonName, common_name);
    // Some clients refuse a certificate that lasts much over a year.
    own.not_before = (SystemTime::now() - DAY).into();
    own.not_after = (SystemTime::now() + 365 * DAY).into();
    Ok(own)
}
