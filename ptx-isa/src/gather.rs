//! Ends for iterator chains that are quick to compile.

/// `collect` and its like, as plain loops.
///
/// Every user compiles our crates, unoptimised. There each `collect` or `sort` instantiates dozens of the standard
/// library's specialised functions, and each of these methods one or two.
pub trait Gather: Iterator + Sized {
    /// The items, in order.
    fn gather(self) -> Vec<Self::Item> {
        let mut items = Vec::new();
        for item in self {
            items.push(item);
        }
        items
    }

    /// The values, or the first error.
    ///
    /// # Errors
    ///
    /// If an item is one.
    fn try_gather<T, E>(self) -> Result<Vec<T>, E>
    where
        Self: Iterator<Item = Result<T, E>>,
    {
        let mut values = Vec::new();
        for item in self {
            values.push(item?);
        }
        Ok(values)
    }

    /// The values, unless one is missing.
    fn gather_all<T>(self) -> Option<Vec<T>>
    where
        Self: Iterator<Item = Option<T>>,
    {
        self.map(|item| item.ok_or(())).try_gather().ok()
    }

    /// A few items, by rising `key`. Those with equal keys stay in order.
    fn ranked(self, key: impl Fn(&Self::Item) -> usize) -> Vec<Self::Item> {
        let mut items = Vec::new();
        for item in self {
            let mut place = items.len();
            while place > 0 && key(&items[place - 1]) > key(&item) {
                place -= 1;
            }
            items.insert(place, item);
        }
        items
    }

    /// The items' text, with `separator` between them.
    fn joined(self, separator: &str) -> String
    where
        Self::Item: AsRef<str>,
    {
        let (mut text, mut before) = (String::new(), "");
        for item in self {
            text.push_str(before);
            text.push_str(item.as_ref());
            before = separator;
        }
        text
    }
}

impl<I: Iterator> Gather for I {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranking_is_a_stable_sort() {
        let words = ["ccc", "a", "bb", "b", "", "aaa", "aa"];
        let mut sorted = words;
        sorted.sort_by_key(|word| word.len());
        assert_eq!(words.into_iter().ranked(|word| word.len()), sorted);
    }

    #[test]
    fn empty_items_keep_their_separators() {
        assert_eq!(["", "a", ""].into_iter().joined(", "), ["", "a", ""].join(", "));
    }
}
