//! realgap's errors as Python exceptions. They are defined in `python/realgap/_errors.py`.

use pyo3::PyErr;
use realgap::model::Error;

pyo3::import_exception!(realgap._errors, InputError);
pyo3::import_exception!(realgap._errors, UnsupportedError);
pyo3::import_exception!(realgap._errors, FailureError);

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Unsupported(message) => UnsupportedError::new_err(message),
        Error::Failure(message) => FailureError::new_err(message),
    }
}
