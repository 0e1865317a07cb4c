//! The flags that all subcommands share.

use std::path::PathBuf;

use cyanea::{Config, Level};
use lexopt::{Arg, Parser, ValueExt};

use crate::{Failure, complain};

pub struct Arguments {
    /// Its log prints warnings on stderr.
    pub config: Config,
    pub files: Vec<PathBuf>,
}

impl Arguments {
    /// `own_flag` gets every other long flag, without its dashes, and says whether it knows it.
    pub fn parse(
        mut parser: Parser,
        mut own_flag: impl FnMut(&str, &mut Parser, &mut Config) -> Result<bool, Failure>,
    ) -> Result<Arguments, Failure> {
        let (mut config, mut files) = (Config::new(), Vec::new());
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
            match flag.as_str() {
                "time" | "state" | "solvers" => drop(config.set(&flag, &parser.value()?.string()?)?),
                "set" => {
                    let setting = parser.value()?.string()?;
                    let (key, value) = setting.split_once('=').ok_or("--set takes KEY=VALUE")?;
                    config.set(key, value)?;
                }
                _ if own_flag(&flag, &mut parser, &mut config)? => {}
                _ => return Err(format!("unknown option --{flag}; see cyanea --help").into()),
            }
        }
        Ok(Arguments { config, files })
    }
}
