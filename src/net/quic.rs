//! Endpoints. The server signs its own certificate, and a client accepts just the one that its invite names.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use quinn::rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use quinn::rustls::{self, CertificateError, DigitallySignedStruct, SignatureScheme};
use quinn::{ClientConfig, Connection, Endpoint, EndpointConfig, ServerConfig, TokioRuntime, TransportConfig, VarInt};
use ring::rand::{SecureRandom, SystemRandom};
use ring::{digest, hmac};

use super::invite::Fingerprint;

pub const SERVER_NAME: &str = "timberline";
/// A peer that has not been heard from for this long is gone.
pub const SILENCE: Duration = Duration::from_secs(10);
/// What a peer may send ahead: before it has shown its token, after that, and to a client that is busy.
const STRANGER_WINDOW: u32 = 16 << 10;
pub const MEMBER_WINDOW: u32 = 8 << 20;
const CLIENT_WINDOW: u32 = 64 << 20;

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| anyhow!("the system has no random numbers to give"))?;
    Ok(bytes)
}

pub fn fingerprint(bytes: &[u8]) -> Fingerprint {
    digest::digest(&digest::SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

fn transport(streams: u32, stream_window: u32, window: u32) -> Arc<TransportConfig> {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(streams.into())
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .datagram_receive_buffer_size(None)
        .stream_receive_window(stream_window.into())
        .receive_window(window.into())
        .max_idle_timeout(SILENCE.try_into().ok())
        .keep_alive_interval(Some(SILENCE / 5))
        // The usual controller takes every lost packet for congestion, and crawls on a poor wireless link.
        .congestion_controller_factory(Arc::new(quinn::congestion::BbrConfig::default()));
    transport.into()
}

pub fn listen(socket: UdpSocket, certificate: &[u8], key: &[u8]) -> Result<Endpoint> {
    let private = PrivatePkcs8KeyDer::from(key.to_vec()).into();
    let mut server = ServerConfig::with_single_cert(vec![certificate.to_vec().into()], private)?;
    server.transport_config(transport(1, MEMBER_WINDOW, STRANGER_WINDOW));
    server.max_incoming(256).incoming_buffer_size_total(4 << 20);
    // With the same key after a restart, it can tell its last run's clients at once that their connections are dead.
    let mut endpoint = EndpointConfig::new(Arc::new(hmac::Key::new(hmac::HMAC_SHA256, &fingerprint(key))));
    endpoint.cid_generator(|| Box::new(quinn_proto::RandomConnectionIdGenerator::new(8)));
    Ok(Endpoint::new(endpoint, Some(server), socket, Arc::new(TokioRuntime))?)
}

/// Its socket is on loopback if the server is.
pub async fn connect(
    address: SocketAddr,
    fingerprint: Fingerprint,
    window: Option<u32>,
) -> Result<(Endpoint, Connection)> {
    #[allow(
        deprecated,
        reason = "it has no post-quantum key exchange, but the provider that has takes minutes to build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let pinned = Arc::new(Pinned { fingerprint, provider: provider.clone(), was_other: false.into() });
    let tls =
        rustls::ClientConfig::builder_with_provider(provider).with_protocol_versions(&[&rustls::version::TLS13])?;
    let tls = tls.dangerous().with_custom_certificate_verifier(pinned.clone()).with_no_client_auth();
    let (mut config, window) =
        (ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?)), window.unwrap_or(CLIENT_WINDOW));
    config.transport_config(transport(0, window, window));
    let own = match address {
        _ if address.ip().is_loopback() => address.ip(),
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let endpoint = Endpoint::client((own, 0).into())?;
    match endpoint.connect_with(config, address, SERVER_NAME)?.await {
        Ok(connection) => Ok((endpoint, connection)),
        Err(_) if pinned.was_other.load(Ordering::Relaxed) => Err(OtherServer.into()),
        Err(error) => Err(error.into()),
    }
}

#[derive(Debug)]
pub struct OtherServer;

impl std::error::Error for OtherServer {}

impl std::fmt::Display for OtherServer {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        to.write_str("the server's certificate is not the one in the invite; ask the host for a new invite")
    }
}

#[derive(Debug)]
struct Pinned {
    fingerprint: Fingerprint,
    provider: Arc<CryptoProvider>,
    was_other: AtomicBool,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _intermediates: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if fingerprint(certificate) == self.fingerprint {
            return Ok(ServerCertVerified::assertion());
        }
        self.was_other.store(true, Ordering::Relaxed);
        Err(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
