//! The flags that all subcommands share.

use std::path::PathBuf;

use cyanea::{Config, Level};
use lexopt::{Arg, Parser, ValueExt};

use crate::{Failure, complain};

pub struct Arguments {
    /// Its log prints warnings on stderr.
    pub config: Config,
    pub files: Vec<PathBuf>,
    /// Each option that was set, with its value, in order.
    settings: Vec<(String, String)>,
}

impl Arguments {
    /// `own_flag` gets every other long flag, without its dashes, and says whether it knows it.
    pub fn parse(
        mut parser: Parser,
        mut own_flag: impl FnMut(&str, &mut Parser, &mut Config) -> Result<bool, Failure>,
    ) -> Result<Arguments, Failure> {
        let (mut config, mut files, mut settings) = (Config::new(), Vec::new(), Vec::new());
        config.set_log(|level, message| {
            if level == Level::Warning {
                complain(format_args!("cyanea: warning: {message}"));
            }
        });
        while let Some(argument) = parser.next()? {
            let flag = match argument {
                Arg::Value(file) => {
                    files.push(file.into());
                    continue;
                }
                Arg::Long(flag) => flag.to_owned(),
                Arg::Short(_) => return Err(argument.unexpected().into()),
            };
            let (key, value) = match flag.as_str() {
                "time" | "state" | "solvers" => (flag, parser.value()?.string()?),
                "set" => {
                    let setting = parser.value()?.string()?;
                    let (key, value) = setting.split_once('=').ok_or("--set takes KEY=VALUE")?;
                    (key.to_owned(), value.to_owned())
                }
                _ if own_flag(&flag, &mut parser, &mut config)? => continue,
                _ => return Err(format!("unknown option --{flag}; see cyanea --help").into()),
            };
            config.set(&key, &value)?;
            settings.push((key, value));
        }
        Ok(Arguments { config, files, settings })
    }

    /// The value that the user gave an option, if any.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.iter().rev().find(|(set, _)| set == key).map(|(_, value)| value.as_str())
    }
}
