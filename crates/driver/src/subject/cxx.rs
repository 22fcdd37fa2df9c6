//! What differs for a program with C++ in it.

use slalom_compile::Source;
use slalom_tools::is_cxx;

use crate::{Error, Session};

/// libstdc++ has its own compiled copy of `std::string`, whose comparisons a search could not see.
const STRINGS: &str = "#include <string>
#ifdef __GLIBCXX__
template class std::allocator<char>;
template class std::basic_string<char>;
#endif
";

/// The source that makes `std::string` a part of the program, if that has C++ in it.
pub fn strings(sources: &[Source], session: &Session) -> Result<Option<Source>, Error> {
    let has_cxx = sources.iter().any(|source| is_cxx(&source.path));
    has_cxx.then(|| Ok(session.write("cxx/strings.cc", STRINGS)?.into())).transpose()
}

/// Refuses to write a harness for C++.
pub fn check_harness(sources: &[Source]) -> Result<(), Error> {
    let Some(source) = sources.iter().find(|source| is_cxx(&source.path)) else { return Ok(()) };
    Err(Error::Usage(format!(
        "{} is C++, and Slalom writes harnesses only for C, as with --api and --function. Give the \
         program a `main`, or define\n  \
         extern \"C\" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)",
        source.path.file_name().unwrap_or_default().display()
    )))
}

/// Adds to the reason why a project has got no harness that its C++ was left out.
pub fn beside_cxx(error: Error) -> Error {
    match error {
        Error::Usage(why) => Error::Usage(format!(
            "{}\nThis project has C++ in it, and --api and --function are only for C.",
            why.trim_end()
        )),
        other => other,
    }
}
