//! The flags that a source keeps, because they change what its text means.
//!
//! They are read back from a file, so none may load a plugin, run a program or write a file.

const WHOLE: &str = "-ansi -pthread -trigraphs -mms-bitfields -mno-ms-bitfields";

/// Each stands for `-fNAME` and `-fno-NAME`.
const DIALECT: &str = "asm builtin char8_t declspec digraphs dollars-in-identifiers freestanding \
    gnu-keywords gnu89-inline hosted ms-extensions pack-struct short-enums short-wchar \
    signed-char trigraphs unsigned-char access-control aligned-allocation aligned-new coroutines \
    cxx-exceptions exceptions operator-names rtti sized-deallocation threadsafe-statics";

/// The same, for the flags that say what is defined, and so what a sanitizer may report.
const BEHAVIOUR: &str = "common delete-null-pointer-checks sanitize-address-use-after-scope \
    sanitize-memory-param-retval strict-float-cast-overflow strict-overflow trapv wrapv";

/// Each stands for `-mNAME` and `-mno-NAME`.
const INSTRUCTIONS: &str = "adx aes bmi bmi2 crc32 cx16 f16c fma gfni lzcnt mmx movbe pclmul \
    popcnt prfchw rdrnd rdseed sha ssse3 vaes vpclmulqdq xsave";

/// Each may go on with a name or a number.
const STARTS: &str = "-std= --std= -march= -masm= -msse -mavx -mno-avx -fno-builtin- \
    -fpack-struct= -ftemplate-depth= -fconstexpr-depth= -fconstexpr-steps= \
    -fstrict-flex-arrays= -ftrivial-auto-var-init= -fno-sanitize= \
    -fsanitize-address-use-after-return=";

/// The values of `-fsanitize` that `undefined` does not stand for, as far as Slalom can use them.
const NOT_UNDEFINED: &str = "address leak memory";

/// The flags that a source keeps of these. A check that is turned off stays so, unless a later
/// `-fsanitize` turns it on again.
pub fn kept<'a>(switches: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut flags, mut off) = (Vec::new(), Vec::new());
    for switch in switches {
        if let Some(names) = switch.strip_prefix("-fno-sanitize=") {
            off.extend(names.split(','));
        } else if let Some(names) = switch.strip_prefix("-fsanitize=") {
            names.split(',').for_each(|on| off.retain(|off| !undoes(on, off)));
        } else {
            flags.push(switch.to_owned());
        }
    }
    // The flag defines such conversions, but clang's sanitizer would still report them.
    let casts = flags.iter().rfind(|flag| flag.ends_with("strict-float-cast-overflow"));
    off.extend(casts.filter(|flag| flag.starts_with("-fno-")).map(|_| "float-cast-overflow"));
    flags.extend(off.iter().map(|name| format!("-fno-sanitize={name}")));
    flags.retain(|flag| is_kept(flag));
    flags
}

/// Whether `-fsanitize=ON` takes back an earlier `-fno-sanitize=OFF`. There, `all` only clears the
/// list for what follows.
fn undoes(on: &str, off: &str) -> bool {
    on == off || off == "all" || (on == "undefined" && !is_in(NOT_UNDEFINED, off))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether a source keeps this flag.
pub fn is_kept(flag: &str) -> bool {
    let is_feature = |start, list| {
        let name = flag.strip_prefix(start);
        name.is_some_and(|name: &str| is_in(list, name.strip_prefix("no-").unwrap_or(name)))
    };
    let is_plain =
        |rest: &str| rest.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:+".contains(c));
    is_in(WHOLE, flag)
        || is_feature("-f", DIALECT)
        || is_feature("-f", BEHAVIOUR)
        || is_feature("-m", INSTRUCTIONS)
        || STARTS.split_whitespace().any(|start| flag.strip_prefix(start).is_some_and(is_plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_stay_off_unless_they_are_turned_on_again() {
        for (given, expected) in [
            ("-O2 -fwrapv -fsanitize=undefined -fno-sanitize=null,shift", "-fwrapv !null !shift"),
            ("-fno-sanitize=null,address -fsanitize=undefined", "!address"),
            ("-fno-sanitize=all -fsanitize=address", ""),
            ("-fsanitize=address -fno-sanitize=all", "!all"),
            (
                "-fno-strict-float-cast-overflow",
                "-fno-strict-float-cast-overflow !float-cast-overflow",
            ),
        ] {
            assert_eq!(kept(given.split(' ')).join(" "), expected.replace('!', "-fno-sanitize="));
        }
    }

    #[test]
    fn only_flags_that_change_the_meaning_are_kept() {
        for flag in ["-std=iso9899:1999", "-fno-signed-char", "-msse4.2", "-march=x86-64-v2"] {
            assert!(is_kept(flag), "{flag}");
        }
        for flag in ["-fplugin=a.so", "-mllvm", "-Xclang", "@a", "-MD", "-O2", "-std=/a", "-f", ""]
        {
            assert!(!is_kept(flag), "{flag}");
        }
    }
}
