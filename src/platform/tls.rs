//! Whom we trust as a TLS client, and who we are as a TLS server.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ServerConfig};
use rustls_platform_verifier::Verifier;
use tokio_rustls::{TlsAcceptor, TlsConnector};

/// The system's certificate authorities, and those that the configuration adds.
pub struct Trust {
    pub extra_roots: Vec<CertificateDer<'static>>,
}

impl Trust {
    pub(super) fn new(extra_roots: Option<&Path>) -> anyhow::Result<Self> {
        Ok(Self { extra_roots: extra_roots.map(certificates).transpose()?.unwrap_or_default() })
    }

    pub fn connector(&self) -> Result<TlsConnector, rustls::Error> {
        let provider = Arc::new(default_provider());
        let verifier = Verifier::new_with_extra_roots(self.extra_roots.clone(), provider.clone())?;
        let versions = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let config = versions.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        Ok(Arc::new(config.with_no_client_auth()).into())
    }
}

pub fn acceptor_from_files(certificate: &Path, private_key: &Path) -> anyhow::Result<TlsAcceptor> {
    let key = PrivateKeyDer::from_pem_file(private_key)
        .with_context(|| format!("cannot read a private key from {}", private_key.display()))?;
    acceptor(certificates(certificate)?, key)
}

/// Enough between mail servers, which encrypt if they can and mostly do not check who answers.
pub fn self_signed_acceptor(hostname: &str) -> anyhow::Result<TlsAcceptor> {
    let made = rcgen::generate_simple_self_signed([hostname.to_owned()])?;
    acceptor(vec![made.cert.into()], made.signing_key.into())
}

fn acceptor(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> anyhow::Result<TlsAcceptor> {
    let versions = ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()?;
    Ok(Arc::new(versions.with_no_client_auth().with_single_cert(chain, key)?).into())
}

fn certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read certificates from {}", path.display()))?;
    ensure!(!found.is_empty(), "{} holds no PEM certificate", path.display());
    Ok(found)
}
