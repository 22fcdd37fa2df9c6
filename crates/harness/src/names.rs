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
    has(name, "name label title id key tag path")
}

pub fn is_collection(name: &str) -> bool {
    (name.ends_with('s') && !is_back_link(name))
        || has(name, "children data array arr buf buffer table list")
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
