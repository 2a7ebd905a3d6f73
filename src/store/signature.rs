//! SSH signatures on events, through `ssh-keygen -Y`. The message is the event's hash, as text.

use std::{path::Path, process::Command};

use super::process::{fed, succeeded};
use crate::{
    digest::Digest,
    error::{Error, Result, shown},
};

/// Keeps a signature made for anything else from counting here.
const NAMESPACE: &str = "foreword";

/// Where an event's signature is kept in its record.
pub fn file(event: Digest) -> String {
    format!("signatures/{}.sig", event.short())
}

fn keygen(operation: &str, keys: &Path) -> Command {
    let mut command = Command::new("ssh-keygen");
    command.args(["-Y", operation, "-f"]).arg(keys);
    command
}

pub fn sign(key: &Path, event: Digest) -> Result<Vec<u8>> {
    let mut sign = keygen("sign", key);
    succeeded(fed(sign.args(["-q", "-n", NAMESPACE]), event.to_string().as_bytes())).map_err(
        |why| {
            Error::usage(format!("ssh-keygen cannot sign with {}: {why}", shown(key)))
                .help("nothing is lost; mend the key, or give none, and run the same command again")
        },
    )
}

/// The allowed signer who made this signature, or why there is none.
pub fn signer(allowed: &Path, signature: &Path, event: Digest) -> Result<String, String> {
    let found = succeeded(keygen("find-principals", allowed).arg("-s").arg(signature).output())?;
    let mut complaint = String::from("no allowed signer has its key");
    for principal in String::from_utf8_lossy(&found).lines() {
        let mut verify = keygen("verify", allowed);
        verify.args(["-n", NAMESPACE, "-I", principal, "-s"]).arg(signature);
        match succeeded(fed(&mut verify, event.to_string().as_bytes())) {
            Ok(_) => return Ok(principal.into()),
            Err(why) => complaint = why,
        }
    }
    Err(complaint)
}
