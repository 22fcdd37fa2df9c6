//! What the names of parameters and members say about them.

const LENGTH: &str = "len length size sz siz bytes nbytes cb avail left remaining";
const COUNT: &str = "n count cnt num nr nb nmemb nelem nelems nitems argc used";
const CAPACITY: &str = "cap capacity alloc allocated max maximum limit";
const POSITION: &str = "pos position offset off index idx cursor head tail top sp front rear start";
const INDEX: &str = "pos position offset off index idx start begin first last end lo hi low high \
                     mid from to stop left right i j";
const OUTPUT: &str = "out output outbuf dst dest destination result res ret to target";
const CONTEXT: &str = "user userdata udata ctx context opaque cookie arg priv private closure";
const TEXT: &str = "s str string text name path";
const END: &str = "end last stop limit";
const BACK_LINK: &str = "prev previous parent back up pred";
const COMPARISON: &str = "cmp compar compare comparator comp less";
/// Pairs whose product is the length of a block.
const SIDES: [(&str, &str); 3] = [
    ("rows nrows row", "cols ncols columns col"),
    ("width w", "height h"),
    ("nmemb nelem nitems count n num", "size width sz"),
];

/// The words of `destLen` or `dest_len2`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = '_';
    for letter in name.chars() {
        if (letter.is_uppercase() && previous.is_lowercase())
            || letter.is_numeric() != previous.is_numeric()
        {
            spaced.push('_');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    spaced.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn is_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn has(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_in(word, list))
}

/// What is left of a length's name without the words that make it one: `src` of `srclen`.
/// It is empty for a name such as `size`, and there is none for other names.
pub fn measured(name: &str) -> Option<String> {
    let mut is_length = false;
    let mut rest = String::new();
    for word in words(name) {
        if word == "ptr" && is_length {
            continue;
        }
        let whole = [LENGTH, COUNT, CAPACITY].iter().any(|list| is_in(&word, list)).then_some("");
        let endings = ["length", "len", "size", "sz", "count"];
        let stem = whole.or_else(|| endings.iter().find_map(|end| word.strip_suffix(end)));
        is_length |= stem.is_some();
        rest += stem.unwrap_or(&word);
    }
    is_length.then_some(rest)
}

/// Whether it is a length that does not say of what.
pub fn is_generic(name: &str) -> bool {
    measured(name).is_some_and(|stem| stem.is_empty())
}

/// Whether `length` is named after `block`, as `n_items`, `nitems` and `item_count` are.
pub fn is_named_after(length: &str, block: &str) -> bool {
    let Some(stem) = measured(length).or_else(|| length.strip_prefix('n').map(str::to_lowercase))
    else {
        return false;
    };
    let stem = stem.trim_end_matches('s');
    let mut parts = words(block);
    parts.push(parts.concat());
    let begins = |part: &str| stem.len() >= 3 && part.starts_with(stem.trim_end_matches('y'));
    !stem.is_empty() && parts.iter().any(|part| part.trim_end_matches('s') == stem || begins(part))
}

/// Whether it surely counts the bytes of a block, where `n` might count anything.
pub fn is_byte_count(name: &str) -> bool {
    measured(name).is_some() && !is_capacity(name) && !has(name, "count cnt num nr")
}

/// Whether it says that it counts other things than bytes, as `n_args` does.
pub fn counts_others(name: &str) -> bool {
    let is_bytes =
        has(name, LENGTH) || has(name, "byte char chars octets data buf read write in out");
    has(name, COUNT) && !is_generic(name) && !is_bytes
}

pub fn is_capacity(name: &str) -> bool {
    has(name, CAPACITY) || name.starts_with("max")
}

/// Whether it may tell how much a block could hold, rather than how much it does.
pub fn is_room(name: &str) -> bool {
    is_capacity(name) || name.to_lowercase().ends_with("size") || name.ends_with("sz")
}

/// Whether such a block has a size of its own, whatever the length of the data beside it.
pub fn is_fixed_size(name: &str) -> bool {
    has(name, "key iv nonce salt tag digest hash mac state table")
}

pub fn is_position(name: &str) -> bool {
    has(name, POSITION) && measured(name).is_none()
}

/// Whether a parameter's name is that of a place in a block.
pub fn is_index(name: &str) -> bool {
    words(name).last().is_some_and(|word| is_in(word, INDEX))
        && (measured(name).is_none() || name == "left")
}

/// Whether it is the second of two places, as `hi` is after `lo`.
pub fn is_upper(name: &str) -> bool {
    has(name, "end last stop hi high to right")
}

/// Whether it has no word for a length or a count. `limit` and `max` may bound anything.
pub fn is_weak_length(name: &str) -> bool {
    let mut rest = words(name);
    rest.retain(|word| !is_in(word, "max maximum limit"));
    measured(&rest.join("_")).is_none()
}

pub fn is_path(name: &str) -> bool {
    has(name, "file filename fname path pathname filepath")
}

/// Whether an open file of this name is there to be written to.
pub fn is_sink(name: &str) -> bool {
    is_output(name) || has(name, "log err outfile fout")
}

pub fn is_output(name: &str) -> bool {
    has(name, OUTPUT)
}

pub fn is_input(name: &str) -> bool {
    has(name, "in input src source")
}

/// Whether it is memory for the library to work in, of which it may want a great deal.
pub fn is_workspace(name: &str) -> bool {
    has(name, "state workspace work wrkmem scratch")
}

pub fn is_reserved(name: &str) -> bool {
    has(name, "reserved unused padding pad")
}

pub fn is_buffer(name: &str) -> bool {
    has(name, "buf buffer buff")
}

pub fn is_context(name: &str) -> bool {
    has(name, CONTEXT)
}

pub fn is_text(name: &str) -> bool {
    has(name, TEXT)
}

/// Whether it is a string that goes with something else, and not that thing's contents.
pub fn is_label(name: &str) -> bool {
    has(name, "name label title id key tag path type")
}

pub fn is_collection(name: &str) -> bool {
    (name.ends_with('s') && !is_back_link(name))
        || has(name, "children data array arr buf buffer table list")
}

pub fn is_start(name: &str) -> bool {
    has(name, "start begin first")
}

pub fn is_end(name: &str) -> bool {
    has(name, END)
}

pub fn is_back_link(name: &str) -> bool {
    has(name, BACK_LINK)
}

pub fn is_comparison(name: &str) -> bool {
    has(name, COMPARISON)
}

pub fn are_sides(one: &str, other: &str) -> bool {
    let is = |name: &str, list| words(name).last().is_some_and(|word| is_in(word, list));
    SIDES.iter().any(|&(a, b)| (is(one, a) && is(other, b)) || (is(one, b) && is(other, a)))
}

/// Whether an enum's last enumerator only counts the others.
pub fn is_enumerator_count(name: &str) -> bool {
    has(name, "count num")
}

/// Whether `back` in the node that `link` points at leads back, as `prev` does for `next`.
pub fn are_opposite(link: &str, back: &str) -> bool {
    has(link, "next succ sibling") != has(back, "parent up")
}

/// Whether a function's name has one of these verbs: as a word, or a long one at the end of a word,
/// as in `gzopen`.
fn has_verb(name: &str, verbs: &str) -> bool {
    let is_opposite = |start: &str| ["un", "de", "re"].iter().any(|it| start.ends_with(it));
    words(name).iter().any(|word| {
        verbs.split_whitespace().any(|verb| match word.strip_suffix(verb) {
            Some(start) => start.is_empty() || (verb.len() > 3 && !is_opposite(start)),
            None => false,
        })
    })
}

const MAKING: &str = "create new open alloc allocate make dup duplicate clone copy prepare parse init \
                      initialize initialise load build compile connect construct from";
const RELEASING: &str = "free destroy delete release close dispose unref decref dealloc deallocate";
const ENDING: &str = "end deinit uninit cleanup unmount fini finalize finalise finish teardown \
                      destruct terminate shutdown del done";

/// Whether a function that gives an object is named as if that were new.
pub fn makes(name: &str) -> bool {
    has_verb(name, MAKING) && !has_verb(name, "get add append insert set")
}

/// Whether it is named as if it looked one up.
pub fn looks_up(name: &str) -> bool {
    has_verb(name, "get find lookup default current instance first last next at peek top")
}

/// Whether the object that it gives is named as if it no longer had to do with the others.
pub fn separates(name: &str) -> bool {
    has_verb(name, "detach remove pop take extract dup duplicate clone copy")
}

pub fn initialises(name: &str) -> bool {
    has_verb(name, "init initialize initialise setup construct create new mount")
}

/// Whether it may be an initialiser, if its type has no other.
pub fn may_initialise(name: &str) -> bool {
    has_verb(name, "open begin load") || words(name).iter().any(|word| word.starts_with("open"))
}

pub fn copies(name: &str) -> bool {
    has_verb(name, "copy clone dup")
}

pub fn releases(name: &str) -> bool {
    has_verb(name, RELEASING)
}

pub fn destroys(name: &str) -> bool {
    (releases(name) || has_verb(name, ENDING)) && !has_verb(name, "init initialize initialise")
}

pub fn allocates(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("alloc") && !name.contains("dealloc")
}

pub fn resets(name: &str) -> bool {
    has_verb(name, "reset clear flush empty truncate rewind remove pop")
}

/// Whether it works on a part of its first object.
pub fn takes_apart(name: &str) -> bool {
    has_verb(name, "detach remove replace unlink delete erase")
}

/// Whether it makes something refer to an object, or counts one more reference to it.
pub fn refers(name: &str) -> bool {
    has(name, "ref reference borrow alias view share wrap attach retain incref")
}

/// Whether it is named like a call that comes before the real work.
pub fn configures(name: &str) -> bool {
    has_verb(name, "set init add config configure use begin start open put push feed")
}

/// Whether a callback is named as if it gave input.
pub fn gives_input(name: &str) -> bool {
    has_verb(name, "read reader recv receive get fill input in source fetch pull rand random")
}

/// Whether a callback is named as if it took output.
pub fn takes_output(name: &str) -> bool {
    has_verb(name, "write writer prog program put out output send sink emit store")
}

pub fn is_descriptor(name: &str) -> bool {
    has_verb(name, "fd fildes sock socket sockfd descriptor") && measured(name).is_none()
}

pub fn is_format(name: &str) -> bool {
    has(name, "fmt format")
}

pub fn is_version(name: &str) -> bool {
    has(name, "ver version")
}

/// The words of a function's name that say what it works on.
pub fn subject(name: &str) -> Vec<String> {
    let mut words = words(name);
    words.retain(|word| {
        !makes(word) && !destroys(word) && !initialises(word) && !word.starts_with(char::is_numeric)
    });
    words
}

/// Whether a stub is named as if it only read what its parameters point at.
pub fn only_reads(name: &str) -> bool {
    let verbs = "transmit tx set log print printf puts init config configure lock unlock enable \
                 disable start stop register post notify";
    (takes_output(name) || has_verb(name, verbs) || destroys(name)) && !gives_input(name)
}

/// Whether a stub's parameter is named as if that were written to, or were not.
pub fn direction(name: &str) -> Option<bool> {
    let is_written = is_output(name) || has(name, "rx reply response");
    let is_read = is_input(name) || has(name, "tx request handle") || is_context(name);
    (is_written != is_read).then_some(is_written)
}

/// Whether a stub is named as if it sent a buffer, and put the answer in the same one.
pub fn exchanges(name: &str) -> bool {
    has_verb(name, "xfer transfer transceive exchange txrx swap")
}

/// Whether a stub is named as if its result counted bytes.
pub fn transfers(name: &str) -> bool {
    has_verb(name, "read write recv receive send")
}

/// Whether a parameter says where in the source a call is, which any edit changes.
pub fn is_source_position(name: &str) -> bool {
    is_in(&name.to_lowercase(), "file filename func function lineno line_number")
}
