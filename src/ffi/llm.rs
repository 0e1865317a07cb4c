//! The host's transport for a model, with its `cyanea_completion`.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use super::boundary::{c_text, guard, items, misuse, present, word};
use super::callback::{ReleaseCallback, install_callback};
use super::cancel::CancelHandle;
use super::config::ConfigHandle;
use super::error::ErrorHandle;
use crate::{ModelReply, ModelRequest, ModelStatus};

/// Model status: the reply is whole.
pub const CYANEA_MODEL_COMPLETE: i32 = 0;
/// Model status: the reply was cut off at the output cap.
pub const CYANEA_MODEL_TRUNCATED: i32 = 1;
/// Model status: the request is too long for the model's context. A shorter one follows.
pub const CYANEA_MODEL_OVERFLOW: i32 = 2;
/// Model status: a failure that is worth another try after a short wait.
pub const CYANEA_MODEL_BUSY: i32 = 3;
/// Model status: a failure that another try would not mend, such as a refused key.
pub const CYANEA_MODEL_UNAVAILABLE: i32 = 4;
/// Model status: the request was sent, but was abandoned or got no readable reply. It is charged.
pub const CYANEA_MODEL_LOST: i32 = 5;

/// Where a model callback leaves its reply. It is lent to that one call, on its thread, and is never freed.
pub struct CompletionHandle(ModelReply);

/// Makes one call of a model, and returns one of `CYANEA_MODEL_*`.
///
/// `messages` is a JSON array of objects with a `role` and a `content`, as the OpenAI and Anthropic APIs take it.
/// The reply may have `max_output` tokens. The library cannot interrupt the callback, so it must keep to `seconds`
/// and watch `cancel`. The string and the two handles are lent for the call.
pub type ModelCallback = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        messages: *const c_char,
        max_output: i64,
        seconds: f64,
        cancel: *const CancelHandle,
        completion: *mut CompletionHandle,
    ) -> i32,
>;

/// Adds the solvers `NAME-p1` to `NAME-p6`, whose requests go to `model`. It needs no HTTP in the library.
///
/// `context` is passed to it as it is. `release` may be NULL, and is not called if this call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_config_add_callback_model(
    config: *mut ConfigHandle,
    name: *const c_char,
    model: ModelCallback,
    context: *mut c_void,
    release: ReleaseCallback,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        install_callback(config, context, release, error, |config, context| {
            let model = model.ok_or_else(|| misuse("`model` is NULL"))?;
            config.add_callback_model(word(name, "name")?, move |request: &ModelRequest| {
                let messages = c_text(&request.messages_json().to_string());
                let cancel = Arc::new(CancelHandle(request.limits.cancel().clone()));
                let (cap, seconds) = (request.max_output as i64, request.limits.remaining().as_secs_f64());
                let mut reply = CompletionHandle(ModelReply::new(ModelStatus::Complete, ""));
                let code = model(context.pointer(), messages.as_ptr(), cap, seconds, Arc::as_ptr(&cancel), &mut reply);
                with_status(reply.0, code)
            })
        })
    }
}

fn with_status(reply: ModelReply, code: i32) -> ModelReply {
    let status = match code {
        CYANEA_MODEL_COMPLETE => ModelStatus::Complete,
        CYANEA_MODEL_TRUNCATED => ModelStatus::Truncated,
        CYANEA_MODEL_OVERFLOW => ModelStatus::Overflow(None),
        CYANEA_MODEL_BUSY => ModelStatus::Busy(None),
        CYANEA_MODEL_UNAVAILABLE => ModelStatus::Unavailable,
        CYANEA_MODEL_LOST => ModelStatus::Lost,
        _ => {
            let text = format!("the callback returned {code}, which is no model status");
            return ModelReply { status: ModelStatus::Unavailable, text, ..reply };
        }
    };
    ModelReply { status, ..reply }
}

/// Gives what the model wrote, or for a failure its cause, and the provider's token counts.
///
/// The text is copied, and bytes that are not UTF-8 are replaced. A cause is logged, so leave keys out of it. A count
/// below 0 is estimated. Without this call the text is empty and both counts are estimated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_completion_set(
    completion: *mut CompletionHandle,
    text: *const c_char,
    length: usize,
    input_tokens: i64,
    output_tokens: i64,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        guard(error, || {
            present(completion, "completion")?;
            let text = String::from_utf8_lossy(items(text.cast(), length, "text")?).into_owned();
            let (input_tokens, output_tokens) = (input_tokens.try_into().ok(), output_tokens.try_into().ok());
            (*completion).0 = ModelReply { status: ModelStatus::Complete, text, input_tokens, output_tokens };
            Ok(())
        })
    }
}
