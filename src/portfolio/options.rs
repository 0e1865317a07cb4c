//! The one table of options, which serves C, Rust, the command line and the manual.

use std::str::FromStr;

use super::Config;
use super::models::{Keeping, settings};
use crate::error::{Error, ErrorKind};

/// One row of the table.
pub struct OptionInfo {
    /// `NAME` in a key stands for a name of the user's choosing.
    pub key: &'static str,
    pub values: &'static str,
    /// Empty if the option is unset by default.
    pub default: &'static str,
    pub help: &'static str,
    /// Takes what stands for `NAME`, then the value. It changes nothing when it fails.
    pub(super) set: fn(&mut Config, &str, &str) -> Result<(), String>,
}

/// Every key that [`Config::set`] takes.
pub const OPTIONS: &[OptionInfo] = &[
    OptionInfo {
        key: "time",
        values: "seconds",
        default: "100",
        help: "The time limit of one query.",
        set: |config, _, value| amount(value).map(|seconds| config.seconds = seconds),
    },
    OptionInfo {
        key: "cost",
        values: "number",
        default: "100000",
        help: "The cost limit of one query: input tokens plus three times output tokens.",
        set: |config, _, value| amount(value).map(|cost| config.cost = cost),
    },
    OptionInfo {
        key: "memory",
        values: "megabytes, or a number with K, M or G",
        default: "2048",
        help: "What the searches of one query may hold together, and the cap on each child process.",
        set: |config, _, value| bytes(value).map(|bytes| config.memory = bytes),
    },
    OptionInfo {
        key: "state",
        values: "path",
        default: "",
        help: "The file that keeps what is learned. Processes may share one.",
        set: |config, _, value| {
            config.state = (!value.is_empty()).then(|| value.into());
            Ok(())
        },
    },
    OptionInfo {
        key: "solvers",
        values: "comma list",
        default: "",
        help: "The solvers to choose among, the host's included. Unset: all that are installed.",
        set: set_solvers,
    },
    OptionInfo {
        key: "grammar",
        values: "respect, ignore",
        default: "respect",
        help: "Whether an answer must lie in the problem's grammar. The paper ignores it.",
        set: |config, _, value| {
            let binds = [("respect", true), ("ignore", false)].into_iter().find(|&(word, _)| word == value);
            binds.map(|(_, binds)| config.grammar_binds = binds).ok_or_else(|| expected("respect or ignore", value))
        },
    },
    OptionInfo {
        key: "policy",
        values: "default, knn, knn-double",
        default: "default",
        help: "How solvers are chosen. The last two are the paper's.",
        set: |config, _, value| choice(value).map(|policy| config.settings.policy = policy),
    },
    OptionInfo {
        key: "budgets",
        values: "fitted, linear",
        default: "fitted",
        help: "How the paper's policies divide time and cost.",
        set: |config, _, value| choice(value).map(|budgets| config.settings.budgets = budgets),
    },
    OptionInfo {
        key: "reward",
        values: "time, cost, binary",
        default: "time",
        help: "What the selector aims at: fast answers, cheap answers, or the most answers.",
        set: |config, _, value| choice(value).map(|reward| config.settings.reward = reward),
    },
    OptionInfo {
        key: "k",
        values: "whole number",
        default: "15",
        help: "The number of neighbours in the paper's policies.",
        set: |config, _, value| number(value, "a whole number above 0", |&k| k > 0).map(|k| config.settings.k = k),
    },
    OptionInfo {
        key: "delta",
        values: "number",
        default: "0.05",
        help: "The chance that a fitted budget may cut off an answer.",
        set: |config, _, value| {
            let delta = number(value, "a number above 0 and below 1", |&delta| 0.0 < delta && delta < 1.0);
            delta.map(|delta| config.settings.delta = delta)
        },
    },
    OptionInfo {
        key: "seed",
        values: "whole number",
        default: "0",
        help: "The same seed and history give the same plan.",
        set: |config, _, value| number(value, "a whole number", |_| true).map(|seed| config.settings.seed = seed),
    },
    OptionInfo {
        key: "path.cvc5",
        values: "path",
        default: "",
        help: "The cvc5 program. Unset: found on PATH. An empty value turns it off.",
        set: |config, _, value| {
            config.cvc5 = Some(value.into());
            Ok(())
        },
    },
    OptionInfo {
        key: "path.z3",
        values: "path",
        default: "",
        help: "The z3 program, likewise.",
        set: |config, _, value| {
            config.z3 = Some(value.into());
            Ok(())
        },
    },
    OptionInfo {
        key: "command.NAME",
        values: "JSON array of strings",
        default: "",
        help: "Adds the external SyGuS solver NAME. It runs with no shell, and gets the problem on stdin.",
        set: set_command,
    },
    OptionInfo {
        key: "llm.NAME.url",
        values: "URL",
        default: "",
        help: "Adds the model NAME, and its solvers NAME-p1 to NAME-p6. A base, such as http://127.0.0.1:8080/v1.",
        set: |config, name, value| config.set_of_model(name, settings::url(value), |model, url| model.url = Some(url)),
    },
    OptionInfo {
        key: "llm.NAME.model",
        values: "text",
        default: "",
        help: "The server's name for the model.",
        set: |config, name, value| {
            config.set_of_model(name, Ok(value.to_owned()), |model, name| model.model = Some(name))
        },
    },
    OptionInfo {
        key: "llm.NAME.api",
        values: "openai, azure, anthropic",
        default: "openai",
        help: "The shape of the server's requests.",
        set: |config, name, value| config.set_of_model(name, choice(value), |model, api| model.api = api),
    },
    OptionInfo {
        key: "llm.NAME.key-env",
        values: "variable name",
        default: "",
        help: "The environment variable that holds the key. Unset: no key is sent.",
        set: |config, name, value| {
            config.set_of_model(name, settings::variable_name(value), |model, name| model.key_variable = name)
        },
    },
    OptionInfo {
        key: "llm.NAME.plain-http",
        values: "allow, refuse",
        default: "refuse",
        help: "Whether the key may go over plain HTTP to another machine.",
        set: |config, name, value| {
            config.set_of_model(name, settings::is_allowed(value), |model, allowed| model.plain_http = allowed)
        },
    },
    OptionInfo {
        key: "llm.NAME.ca-file",
        values: "path",
        default: "",
        help: "PEM certificates to trust, in place of the bundled roots.",
        set: |config, name, value| config.set_of_model(name, Ok(value.into()), |model, path| model.roots = Some(path)),
    },
    OptionInfo {
        key: "llm.NAME.temperature",
        values: "number",
        default: "",
        help: "Unset: none is sent, since reasoning models refuse one.",
        set: |config, name, value| {
            config.set_of_model(name, amount(value), |model, amount| model.temperature = Some(amount))
        },
    },
    OptionInfo {
        key: "llm.NAME.max-output",
        values: "tokens",
        default: "4096",
        help: "The cap on one reply, reasoning included.",
        set: |config, name, value| {
            config.set_of_model(name, settings::tokens(value), |model, tokens| model.max_output = tokens)
        },
    },
    OptionInfo {
        key: "llm.NAME.context",
        values: "tokens",
        default: "",
        help: "The size of the model's context. Unset: learned from the server's errors.",
        set: |config, name, value| {
            config.set_of_model(name, settings::tokens(value), |model, tokens| model.context = Some(tokens))
        },
    },
    OptionInfo {
        key: "llm.NAME.timeout",
        values: "seconds",
        default: "300",
        help: "The limit on one request, within that of its step.",
        set: |config, name, value| {
            config.set_of_model(name, settings::timeout(value), |model, time| model.timeout = time)
        },
    },
    OptionInfo {
        key: "llm.examples",
        values: "off, memory, state",
        default: "memory",
        help: "Where a selector with a model keeps solved problems, to show them in later prompts.",
        set: |config, _, value| {
            let places = [("off", Keeping::Off), ("memory", Keeping::Memory), ("state", Keeping::State)];
            let place = places.into_iter().find(|&(word, _)| word == value);
            place.map(|(_, place)| config.examples = place).ok_or_else(|| expected("off, memory or state", value))
        },
    },
];

impl OptionInfo {
    /// What stands for `NAME` in `key`, if `key` is this option.
    fn name_in<'a>(&self, key: &'a str) -> Option<&'a str> {
        match self.key.split_once("NAME") {
            Some((prefix, suffix)) => key.strip_prefix(prefix)?.strip_suffix(suffix),
            None => (key == self.key).then_some(""),
        }
    }
}

pub(super) fn set(config: &mut Config, key: &str, value: &str) -> Result<(), Error> {
    let Some((option, name)) = OPTIONS.iter().find_map(|option| Some((option, option.name_in(key)?))) else {
        let keys: Vec<&str> = OPTIONS.iter().map(|option| option.key).collect();
        return Err(Error::new(ErrorKind::Misuse, format!("unknown option `{key}`; there are {}", keys.join(", "))));
    };
    (option.set)(config, name, value).map_err(|cause| Error::new(ErrorKind::Misuse, format!("option `{key}`: {cause}")))
}

fn set_solvers(config: &mut Config, _: &str, value: &str) -> Result<(), String> {
    let names: Vec<String> = value.split(',').map(|name| name.trim().to_owned()).collect();
    if names.iter().any(String::is_empty) {
        return Err(expected("names with commas between them", value));
    }
    config.solvers = names;
    Ok(())
}

fn set_command(config: &mut Config, name: &str, value: &str) -> Result<(), String> {
    let words = serde_json::from_str::<Vec<String>>(value).ok();
    let words = words.filter(|words| !words.is_empty() && !words.iter().any(|word| word.contains('\0')));
    let words = words.ok_or_else(|| expected(r#"a JSON array such as ["solver", "--flag"]"#, value))?;
    match config.commands.iter_mut().find(|(known, _)| known == name) {
        Some((_, earlier)) => *earlier = words,
        None => config.check_new_name(name).map(|()| config.commands.push((name.to_owned(), words)))?,
    }
    Ok(())
}

pub(super) fn expected(what: &str, value: &str) -> String {
    format!("expected {what}, but found `{value}`")
}

pub(super) fn number<T: FromStr>(value: &str, what: &str, is_valid: fn(&T) -> bool) -> Result<T, String> {
    value.parse().ok().filter(is_valid).ok_or_else(|| expected(what, value))
}

pub(super) fn amount(value: &str) -> Result<f64, String> {
    number(value, "a finite number that is not negative", |amount: &f64| amount.is_finite() && *amount >= 0.0)
}

fn choice<T: FromStr<Err: ToString>>(value: &str) -> Result<T, String> {
    value.parse().map_err(|error: T::Err| error.to_string())
}

fn bytes(value: &str) -> Result<usize, String> {
    let (digits, unit) = value.split_at(value.find(char::is_alphabetic).unwrap_or(value.len()));
    let unit = match unit.to_ascii_uppercase().as_str() {
        "K" | "KB" | "KIB" => Some(1 << 10),
        "" | "M" | "MB" | "MIB" => Some(1 << 20),
        "G" | "GB" | "GIB" => Some(1 << 30),
        _ => None,
    };
    let bytes = amount(digits.trim_end()).ok().zip(unit).map(|(count, unit)| (count * f64::from(unit)) as usize);
    bytes.filter(|&bytes| bytes > 0).ok_or_else(|| expected("a size such as 512 (megabytes) or 2G", value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(config: &Config) -> String {
        format!("{:?}", (config.settings, config.limits(), config.memory, config.grammar_binds, &config.solvers))
    }

    #[test]
    fn the_table_states_the_real_defaults() {
        for option in OPTIONS.iter().filter(|option| !option.default.is_empty() && !option.key.contains("NAME")) {
            assert_eq!(values(Config::new().set(option.key, option.default).unwrap()), values(&Config::new()));
        }
    }

    #[test]
    fn a_bad_value_changes_nothing() {
        let bad = "time=-1 time=nan time=1,5 cost=inf memory=0 memory=5x k=0 delta=1 seed=-1 policy=best grammar=no \
                   solvers=a,,b command.x=[] command.x=sh command.=[\"sh\"] tme=1";
        for (key, value) in bad.split(' ').filter_map(|pair| pair.split_once('=')) {
            let mut config = Config::new();
            let error = config.set(key, value).err().expect(value);
            assert!(error.kind == ErrorKind::Misuse && error.message.contains(key), "{error}");
            assert_eq!((values(&config), config.commands.len()), (values(&Config::new()), 0));
        }
    }

    #[test]
    fn sizes_have_units() {
        assert_eq!(["64", "64M", "0.0625 GiB", "65536k"].map(bytes), [(); 4].map(|()| Ok(64 << 20)));
    }
}
