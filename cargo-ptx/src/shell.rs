//! Talking to the user: results on standard output, messages on standard error, colour only on a terminal.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::builder::styling::{AnsiColor, Style};

/// What a subcommand returns. A message converts to the error with `.into()` or `?`.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The bytes of a file, or of standard input for `-`.
pub fn read(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match file.to_str() {
        Some("-") => io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(file).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|cause| format!("can't read `{}`: {cause}", file.display()))?;
    Ok(bytes)
}

/// What messages call a file that [`read`] takes.
pub fn name(file: &Path) -> String {
    if file.as_os_str() == "-" { "<stdin>".into() } else { file.display().to_string().replace(char::is_control, " ") }
}

/// Standard output. Write to it with `writeln!(…)?`, since `println!` panics on a closed pipe.
pub fn stdout() -> impl Write {
    anstream::stdout().lock()
}

/// Reports a step, as cargo does.
pub fn status(verb: &str, object: &str) {
    message(AnsiColor::Green, format_args!("{verb:>12}"), object);
}

/// Reports something that doesn't stop the command.
pub fn warning(text: impl Display) {
    message(AnsiColor::Yellow, "warning:", text);
}

/// Reports a failure.
pub fn error(text: impl Display) {
    message(AnsiColor::Red, "error:", text);
}

fn message(colour: AnsiColor, heading: impl Display, text: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // There is nowhere left to report a failure to report.
    writeln!(anstream::stderr(), "{style}{heading}{style:#} {text}").ok();
}

/// Reports how a subcommand ended. A reader that has seen enough and closed the pipe is no failure.
pub fn exit_code(result: Result) -> ExitCode {
    match result {
        Err(error) if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) => {
            self::error(error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
