//! Running a helper program on some input.

use std::{
    io::{self, BufReader, Read, Write},
    process::{ChildStdout, Command, Output, Stdio},
    thread,
};

/// Feeds `command` while `read` takes its output, so that neither waits for the other. What `read`
/// leaves is in the [`Output`].
pub fn streamed(
    command: &mut Command,
    input: &[u8],
    read: impl FnOnce(&mut BufReader<ChildStdout>) -> io::Result<()>,
) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    thread::scope(|scope| {
        // A program that stops reading has failed, and its status says so.
        scope.spawn(move || drop(stdin.write_all(input)));
        let ending = scope.spawn(move || child.wait_with_output());
        let (mut reader, mut stdout) = (BufReader::with_capacity(1 << 16, stdout), Vec::new());
        let read = read(&mut reader).and_then(|()| reader.read_to_end(&mut stdout));
        drop(reader);
        let output = ending.join().expect("waiting does not panic")?;
        // A program's own complaint says more than the output that it cut short.
        match read {
            Err(error) if output.stderr.is_empty() => Err(error),
            _ => Ok(Output { stdout, ..output }),
        }
    })
}

pub fn fed(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    streamed(command, input, |_| Ok(()))
}

/// What a program printed, or the first line of why it failed.
pub fn succeeded(output: io::Result<Output>) -> Result<Vec<u8>, String> {
    let output = output.map_err(|cause| format!("it could not be run: {cause}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(complaint.lines().next().map_or(output.status.to_string(), String::from))
}
