//! The library's errors as exceptions, with their remedies in Python's terms.

use cellrule::{Error, ErrorKind, Remedy};
use pyo3::{PyErr, import_exception};

import_exception!(cellrule.errors, Cancelled);
import_exception!(cellrule.errors, InputError);
import_exception!(cellrule.errors, LimitError);
import_exception!(cellrule.errors, RulesError);
import_exception!(cellrule.errors, RunError);
import_exception!(cellrule.errors, UsageError);

pub fn raise(error: Error) -> PyErr {
    let mut message = error.to_string();
    if let Some((remedy, words)) = error.remedy().and_then(|remedy| Some((remedy, word(remedy)?))) {
        message = message.replace(&remedy.to_string(), words);
    }
    // The exception's name says as much.
    let message = message.strip_prefix("error: ").unwrap_or(&message).to_owned();
    let message = (message, error.brief());
    match error.kind() {
        ErrorKind::Usage => UsageError::new_err(message),
        ErrorKind::Rules => RulesError::new_err(message),
        ErrorKind::Input => InputError::new_err(message),
        ErrorKind::Limit => LimitError::new_err(message),
        ErrorKind::Cancelled => Cancelled::new_err(message),
        _ => RunError::new_err(message),
    }
}

/// The remedies whose own words name the Rust API.
fn word(remedy: &Remedy) -> Option<&'static str> {
    Some(match remedy {
        Remedy::RaiseMemory => "`max_memory=` sets the maximum",
        Remedy::RaiseSteps => "`max_steps=` sets the maximum",
        Remedy::RaisePasses => "`max_passes=` sets the maximum",
        Remedy::RaiseTimeout => "`timeout=` sets the maximum",
        Remedy::Unpack => "if that is right, unpack it first, or raise `max_memory=`",
        Remedy::GiveInput => "give an array, a text or a path",
        Remedy::ChooseRule => "the save was stepping that rule; `step(rule=...)` chooses another",
        Remedy::SetParams => "the params have the save's values, unless `with_params` gives others",
        Remedy::PrintLess => "count it with `population`, or take a part with `read`",
        _ => return None,
    })
}
