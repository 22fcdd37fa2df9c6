//! The flags that a source keeps, because they change what its text means.
//!
//! They are read back from a file, so none may load a plugin, run a program or write a file.

const WHOLE: &str = "-ansi -pthread -trigraphs -mms-bitfields -mno-ms-bitfields";

/// Each stands for `-fNAME` and `-fno-NAME`.
const DIALECT: &str = "asm builtin char8_t declspec digraphs dollars-in-identifiers freestanding \
    gnu-keywords gnu89-inline hosted ms-extensions pack-struct short-enums short-wchar \
    signed-char trigraphs unsigned-char";

/// Each stands for `-mNAME` and `-mno-NAME`.
const INSTRUCTIONS: &str = "adx aes bmi bmi2 crc32 cx16 f16c fma gfni lzcnt mmx movbe pclmul \
    popcnt prfchw rdrnd rdseed sha ssse3 vaes vpclmulqdq xsave";

/// Each may go on with a name or a number.
const STARTS: &str = "-std= --std= -march= -masm= -msse -mavx -mno-avx -fno-builtin- \
    -fpack-struct= -fstrict-flex-arrays=";

/// Whether a source keeps this flag.
pub fn is_kept(flag: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|known| known == word);
    let is_feature = |start, list| {
        let name = flag.strip_prefix(start);
        name.is_some_and(|name: &str| is_in(list, name.strip_prefix("no-").unwrap_or(name)))
    };
    let is_plain =
        |rest: &str| rest.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:".contains(c));
    is_in(WHOLE, flag)
        || is_feature("-f", DIALECT)
        || is_feature("-m", INSTRUCTIONS)
        || STARTS.split_whitespace().any(|start| flag.strip_prefix(start).is_some_and(is_plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_of_the_language_and_the_processor_are_kept() {
        for flag in ["-std=iso9899:1999", "-fno-signed-char", "-msse4.2", "-march=x86-64-v2"] {
            assert!(is_kept(flag), "{flag}");
        }
        for flag in ["-fplugin=a.so", "-mllvm", "-Xclang", "@a", "-MD", "-O2", "-std=/a", "-f", ""]
        {
            assert!(!is_kept(flag), "{flag}");
        }
    }
}
