//! The certificate authority of one enclos. It signs for the hosts of that bee's secrets, and then its key is dropped.
//! No key is ever written down.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, GeneralSubtree,
    IsCa, KeyPair, KeyUsagePurpose, NameConstraints,
};
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::base::random;
use crate::propolis::proxy::endpoint::Endpoint;

/// Some clients refuse a certificate that lasts over 398 days.
const DAYS: i64 = 365;

pub(in crate::propolis::proxy) struct Authority {
    /// In DER.
    pub certificate: Vec<u8>,
    servers: Vec<(Endpoint, Arc<ServerConfig>)>,
}

impl Authority {
    pub fn new(hosts: &[Endpoint], now: Timestamp) -> Result<Self> {
        let name = format!("OpenComb enclos {}", hex::encode(random::bytes::<8>()?));
        let mut root = params(&name, Vec::new(), now)?;
        root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        root.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        root.name_constraints = constraints(hosts);
        let issuer = CertifiedIssuer::self_signed(root, KeyPair::generate()?)?;
        let server = |host: &Endpoint| {
            // The key identifiers and usages are what Python's strict checks ask for.
            let mut leaf = params("OpenComb door", vec![host.host.clone()], now)?;
            leaf.is_ca = IsCa::ExplicitNoCa;
            leaf.use_authority_key_identifier_extension = true;
            leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
            leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            let key = KeyPair::generate()?;
            let chain = vec![leaf.signed_by(&key, &issuer)?.der().clone()];
            #[expect(deprecated, reason = "the same provider as the door's other connections")]
            let mut config = ServerConfig::builder_with_provider(ring::default_provider().into())
                .with_safe_default_protocol_versions()?
                .with_no_client_auth()
                .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
            config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
            anyhow::Ok((host.clone(), Arc::new(config)))
        };
        Ok(Self {
            certificate: issuer.der().to_vec(),
            servers: hosts.iter().map(server).collect::<Result<_>>()?,
        })
    }

    pub fn server(&self, host: &Endpoint) -> Option<Arc<ServerConfig>> {
        self.servers.iter().find(|(known, _)| known == host).map(|(_, config)| config.clone())
    }
}

fn params(name: &str, hosts: Vec<String>, now: Timestamp) -> Result<CertificateParams> {
    let day = |days: i64| {
        let date = (now + SignedDuration::from_hours(24 * days)).to_zoned_datetime(TimeZone::UTC);
        rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
    };
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (day(-1), day(DAYS));
    Ok(params)
}

/// Names only: BoringSSL refuses a constraint on addresses, and Java one with an underscore.
fn constraints(hosts: &[Endpoint]) -> Option<NameConstraints> {
    let names = || hosts.iter().filter(|host| host.address().is_none()).map(|host| host.host.clone());
    names().all(|name| !name.contains('_')).then(|| NameConstraints {
        permitted_subtrees: names().map(GeneralSubtree::DnsName).collect(),
        excluded_subtrees: Vec::new(),
    })
}
