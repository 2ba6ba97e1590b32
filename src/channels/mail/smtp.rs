//! Handing one mail to the outgoing server.

use std::time::Duration;

use lettre::Address;
use lettre::transport::smtp::Error as SmtpError;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, MailParameter};
use tokio::time::timeout;

use super::compose::on_the_wire;
use super::mailbox::Mailbox;
use super::mailbox::servers::{STEP_TIMEOUT, Security, Server, Step};
use super::mailbox::sign_in::Proof;
use crate::desk::channels::NO_OUTGOING_SERVER;
use crate::desk::channels::health::{Direction, Fault};
use crate::desk::deliveries::FATE_UNKNOWN;
use crate::desk::deliveries::setback::Setback;
use crate::desk::messages::Recipients;
use crate::platform::Platform;

/// Giving up sooner than the server may have it send the mail twice (RFC 5321 section 4.5.3.2.6).
const DATA_TIMEOUT: Duration = Duration::from_mins(10);

/// Returns the refusal of a copy, which does not hold up the mail itself.
pub async fn send(
    platform: &Platform,
    mailbox: &Mailbox,
    recipients: &Recipients,
    mail: &[u8],
) -> Result<Option<Fault>, Setback> {
    let needs_utf8 = recipients.all().any(|address| !on_the_wire(address).is_ascii());
    let mut connection = begin(platform, mailbox, needs_utf8).await?;
    let mut refused_copy = None;
    for recipient in recipients.all() {
        let is_a_copy = !recipients.to.contains(recipient);
        let what = if is_a_copy { "a copy's address" } else { "the recipient's address" };
        let offer = async {
            ask(what, STEP_TIMEOUT, connection.command(Rcpt::new(address(recipient)?, Vec::new()))).await
        };
        match offer.await {
            Err(setback) if is_a_copy && !setback.is_the_channels => refused_copy = Some(setback.fault),
            offered => offered.map(drop)?,
        }
    }
    ask("the mail", STEP_TIMEOUT, connection.command(Data)).await?;
    ask("the mail", DATA_TIMEOUT, connection.message(mail)).await.map_err(|setback| {
        match setback.is_the_channels {
            true => Setback {
                fault: Fault { detail: setback.fault.detail, ..Fault::new(FATE_UNKNOWN) },
                ..setback
            },
            false => setback,
        }
    })?;
    // The mail is accepted, and that must be recorded without waiting for a goodbye.
    tokio::spawn(async move { timeout(STEP_TIMEOUT, connection.abort()).await });
    Ok(refused_copy)
}

/// Goes as far as naming the sender.
pub async fn check(platform: &Platform, mailbox: &Mailbox) -> Result<(), Fault> {
    let mut connection = begin(platform, mailbox, false).await.map_err(|setback| setback.fault)?;
    timeout(STEP_TIMEOUT, connection.abort()).await.ok();
    Ok(())
}

async fn begin(
    platform: &Platform,
    mailbox: &Mailbox,
    needs_utf8: bool,
) -> Result<AsyncSmtpConnection, Setback> {
    let server = mailbox.settings.smtp.as_ref().ok_or_else(no_server)?;
    let proof = mailbox.proof(platform, Direction::Sending).await?;
    let host = platform.config.mail_hostname();
    let hello = host.parse().map_or(ClientId::Domain(host), ClientId::Ipv4);
    let tls = || tls(platform, server).map_err(|error| Step::Encrypt.failed(Direction::Sending, error));
    let at_once = (server.security == Security::Tls).then(tls).transpose()?;
    let connecting = AsyncSmtpConnection::connect_tokio1(
        (&*server.host, server.port),
        Some(STEP_TIMEOUT / 2),
        &hello,
        at_once,
        None,
    );
    let mut connection = take(Step::Greet, connecting).await?;
    if server.security == Security::StartTls {
        take(Step::Encrypt, connection.starttls(tls()?, &hello)).await?;
    }
    if let Some(proof) = proof {
        let (mechanisms, secret): (&[_], _) = match proof {
            Proof::Password(password) => (&[Mechanism::Plain, Mechanism::Login], password),
            Proof::Token(token) => (&[Mechanism::Xoauth2], token),
        };
        let credentials = Credentials::new(mailbox.username(server).to_owned(), secret.expose().to_owned());
        if let Err(setback) = take(Step::SignIn, connection.auth(mechanisms, &credentials)).await {
            mailbox.forget_access_token(platform).await.map_err(Fault::from)?;
            // The mail is not at fault, and goes once the sign-in is mended.
            return Err(setback.fault.into());
        }
    }
    let parameters =
        (needs_utf8 || !on_the_wire(mailbox.address()).is_ascii()).then_some(MailParameter::SmtpUtfEight);
    let sender = Mail::new(Some(address(mailbox.address())?), parameters.into_iter().collect());
    let what =
        if needs_utf8 { "an address that is not in ASCII" } else { "the mailbox's address as a sender" };
    let accepted = ask(what, STEP_TIMEOUT, connection.command(sender)).await;
    accepted.map(|_| connection).map_err(|setback| Setback { is_the_channels: !needs_utf8, ..setback })
}

fn tls(platform: &Platform, server: &Server) -> Result<TlsParameters, SmtpError> {
    let mut builder = TlsParameters::builder(server.host.clone());
    for root in &platform.trust.extra_roots {
        builder = builder.add_root_certificate(Certificate::from_der(root.to_vec())?);
    }
    tokio::task::block_in_place(|| builder.build())
}

fn address(text: &str) -> Result<Address, Setback> {
    on_the_wire(text).parse().map_err(|error| Setback {
        fault: Fault::saying("An address is not one that mail can be sent to.", format!("{text}: {error}")),
        is_final: true,
        is_the_channels: false,
    })
}

/// A step towards being ready to send.
async fn take<T>(step: Step, work: impl Future<Output = Result<T, SmtpError>>) -> Result<T, Setback> {
    let outcome = timeout(STEP_TIMEOUT, work)
        .await
        .map_err(|_| step.failed(Direction::Sending, "no answer in time"))?;
    outcome.map_err(|error| {
        let detail = said(&error);
        let fault = match (step, error.status()) {
            (Step::Greet, Some(code)) => {
                Fault::saying(format!("The outgoing server turned us away ({code})."), detail)
            }
            // The library reports a failed handshake as a failed connection.
            (Step::Greet, None) if detail.contains("corrupt message") => {
                Step::Encrypt.failed(Direction::Sending, detail)
            }
            (Step::Greet, None) if !error.is_response() => Step::Reach.failed(Direction::Sending, detail),
            _ => step.failed(Direction::Sending, detail),
        };
        Setback { is_final: error.is_permanent(), ..fault.into() }
    })
}

/// A command that the server may refuse for this mail alone.
async fn ask<T>(
    what: &str,
    patience: Duration,
    work: impl Future<Output = Result<T, SmtpError>>,
) -> Result<T, Setback> {
    let outcome = timeout(patience, work)
        .await
        .map_err(|_| Step::Work.failed(Direction::Sending, "no answer in time"))?;
    outcome.map_err(|error| {
        let Some(code) = error.status() else {
            return Step::Work.failed(Direction::Sending, said(&error)).into();
        };
        // A server that wants a sign-in often says so only when it is given a recipient.
        if said(&error).to_lowercase().contains("relay") || code.to_string() == "530" {
            let fault = Fault::saying(
                format!(
                    "The outgoing server does not let this mailbox send ({code}); it may need a password."
                ),
                said(&error),
            );
            return Setback { is_final: error.is_permanent(), ..fault.into() };
        }
        let verb = if error.is_permanent() { "refused" } else { "put off" };
        let fault = Fault::saying(format!("The outgoing server {verb} {what} ({code})."), said(&error));
        Setback { fault, is_final: error.is_permanent(), is_the_channels: false }
    })
}

fn said(error: &SmtpError) -> String {
    let cause = std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string);
    error.status().map_or(cause.clone(), |code| format!("{code} {cause}"))
}

pub fn no_server() -> Setback {
    Setback::refusal(Fault::new(NO_OUTGOING_SERVER))
}
