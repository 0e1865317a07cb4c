//! What the `llm.NAME.*` options say of a model, and the checks that they pass before anything is sent.
//!
//! No message here quotes a URL or the name of a key's variable, since people paste keys into both.

use std::path::PathBuf;
use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::portfolio::Config;
use crate::portfolio::options::{expected, number};
use crate::solvers::llm::{Api, Model, ModelReply, ModelRequest, Transport};

#[derive(Clone, Default)]
pub(in crate::portfolio) struct ModelSettings {
    pub name: String,
    callback: Option<Transport>,
    pub url: Option<String>,
    pub model: Option<String>,
    pub api: Api,
    pub key_variable: Option<String>,
    pub plain_http: bool,
    pub roots: Option<PathBuf>,
    pub temperature: Option<f64>,
    pub context: Option<u64>,
    pub max_output: u64,
    pub timeout: Duration,
}

impl Config {
    /// Adds the solvers `NAME-p1` to `NAME-p6`, whose requests go to `transport`, on the calling thread.
    ///
    /// The options `context`, `max-output` and `timeout` of `llm.NAME` apply to it.
    pub fn add_callback_model(
        &mut self,
        name: &str,
        transport: impl Fn(&ModelRequest) -> ModelReply + Send + Sync + 'static,
    ) -> Result<&mut Config, Error> {
        let settings = self.model(name).map_err(|cause| Error::new(ErrorKind::Misuse, cause))?;
        if settings.callback.is_some() {
            return Err(Error::new(ErrorKind::Misuse, format!("there is already a model named `{name}`")));
        }
        settings.callback = Some(std::sync::Arc::new(transport));
        Ok(self)
    }

    /// The settings of the model `name`, which is added if it is new.
    fn model(&mut self, name: &str) -> Result<&mut ModelSettings, String> {
        let known = self.models.iter().position(|settings| settings.name == name);
        if known.is_none() {
            self.check_new_name(name)?;
            super::solver_names(name).try_for_each(|solver| self.check_new_name(&solver))?;
            let (name, timeout) = (name.to_owned(), Duration::from_secs(300));
            self.models.push(ModelSettings { name, max_output: 4096, timeout, ..ModelSettings::default() });
        }
        let at = known.unwrap_or(self.models.len() - 1);
        Ok(&mut self.models[at])
    }

    /// Stores `value`, if it is one, in the settings of the model `name`.
    pub(in crate::portfolio) fn set_of_model<T>(
        &mut self,
        name: &str,
        value: Result<T, String>,
        store: impl FnOnce(&mut ModelSettings, T),
    ) -> Result<(), String> {
        let value = value?;
        self.model(name).map(|settings| store(settings, value))
    }
}

pub(in crate::portfolio) fn url(value: &str) -> Result<String, String> {
    open::check_url(value).map(|()| value.to_owned())
}

pub(in crate::portfolio) fn variable_name(value: &str) -> Result<Option<String>, String> {
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let name = (!value.is_empty()).then(|| value.to_owned());
    if is_name { Ok(name) } else { Err("expected the name of an environment variable, not the key itself".to_owned()) }
}

pub(in crate::portfolio) fn tokens(value: &str) -> Result<u64, String> {
    number::<u32>(value, "a whole number above 0", |&tokens| tokens > 0).map(u64::from)
}

pub(in crate::portfolio) fn timeout(value: &str) -> Result<Duration, String> {
    let seconds = number(value, "a number of seconds above 0", |&seconds: &f64| seconds > 0.0)?;
    Ok(crate::portfolio::session::duration(seconds))
}

pub(in crate::portfolio) fn is_allowed(value: &str) -> Result<bool, String> {
    if matches!(value, "allow" | "refuse") { Ok(value == "allow") } else { Err(expected("allow or refuse", value)) }
}

impl ModelSettings {
    /// Reads the key and the certificates, and sends nothing.
    pub fn open(&self) -> Result<Model, Error> {
        let transport = match (&self.callback, &self.url) {
            (Some(callback), None) => callback.clone(),
            (None, Some(url)) => open::remote(self, url)?,
            (Some(_), Some(_)) => return Err(self.fault("url", "the model has a callback already")),
            (None, None) => return Err(self.fault("url", "it must be set, since there is no default server")),
        };
        Ok(Model::new(transport, self.max_output, self.context, self.timeout))
    }

    fn fault(&self, key: &str, cause: &str) -> Error {
        Error::new(ErrorKind::Misuse, format!("option `llm.{}.{key}`: {cause}", self.name))
    }
}

#[cfg(feature = "http")]
mod open {
    use super::{Api, Error, ErrorKind, ModelSettings, Transport};
    use crate::solvers::llm::remote::Remote;

    pub fn check_url(url: &str) -> Result<(), String> {
        Remote::new(url, Api::default()).map(drop)
    }

    pub fn remote(settings: &ModelSettings, url: &str) -> Result<Transport, Error> {
        let mut remote = Remote::new(url, settings.api).map_err(|cause| settings.fault("url", &cause))?;
        (remote.model, remote.temperature) = (settings.model.clone(), settings.temperature);
        if let Some(variable) = &settings.key_variable {
            if !remote.endpoint.is_private() && !settings.plain_http {
                let remedy = format!("use https, or set `llm.{}.plain-http` to allow", settings.name);
                return Err(settings.fault("url", &format!("the key would cross the network in the clear: {remedy}")));
            }
            let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
            let key = key.ok_or_else(|| settings.fault("key-env", "the variable that it names is unset or empty"))?;
            let is_sendable = remote.authenticate(key.trim());
            is_sendable.ok_or_else(|| settings.fault("key-env", "the key has a character that HTTP cannot carry"))?;
        }
        if let Some(path) = &settings.roots {
            let fault = |cause: String| settings.fault("ca-file", &format!("{}: {cause}", path.display()));
            let pem = std::fs::read(path).map_err(|error| Error { kind: ErrorKind::Io, ..fault(error.to_string()) })?;
            remote.endpoint.trust(&pem).ok_or_else(|| fault("it has no PEM certificate".to_owned()))?;
        }
        Ok(remote.into_transport())
    }
}

#[cfg(not(feature = "http"))]
mod open {
    use super::{Error, ErrorKind, ModelSettings, Transport};

    pub fn check_url(_: &str) -> Result<(), String> {
        Ok(())
    }

    pub fn remote(settings: &ModelSettings, _: &str) -> Result<Transport, Error> {
        let cause = "this build leaves out the `http` feature, so a model needs a callback";
        Err(Error { kind: ErrorKind::Unsupported, ..settings.fault("url", cause) })
    }
}
