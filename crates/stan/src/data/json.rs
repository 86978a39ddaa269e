//! CmdStan's JSON, read as JSON5: that has CmdStan's bare `NaN` and `Infinity`, and also the comments,
//! trailing commas and unquoted names of files typed by hand.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Numbers;

/// How deeply brackets and braces may nest.
const MAX_DEPTH: usize = 64;

type Variables = Vec<(String, Result<Numbers, String>)>;

/// Each variable's numbers, or why it has none. An error completes a sentence about the file.
pub(super) fn read(text: &str) -> Result<Variables, String> {
    if text.trim().is_empty() {
        return Err("is empty; a file with no variables holds `{}`".into());
    }
    json5::from_str(text).map(|File(variables)| variables).map_err(|error| {
        let line = error.position().and_then(|at| Some((text.lines().nth(at.line)?, at.column)));
        let near = line.map_or_else(String::new, |(line, column)| {
            let near = line.chars().skip(column.saturating_sub(20)).take(40);
            format!(", near `{}`", near.filter(|c| !c.is_control()).collect::<String>().trim())
        });
        format!(
            "is not valid JSON: {error}{near}\nhint: data look like \
             {{\"N\": 3, \"y\": [0.5, 2, \"Inf\"], \"X\": [[1, 2], [3, 4]]}}"
        )
    })
}

struct File(Variables);

impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for File {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one object in braces, with an entry for each variable")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(name) = entries.next_key::<String>()? {
            let mut variable = Variable { name, ..Variable::default() };
            entries.next_value_seed(&mut variable)?;
            let dims = variable.extents.into_iter().flatten().collect();
            let numbers =
                Numbers { dims, values: variable.values, first_real: variable.first_real };
            self.0.push((variable.name, variable.problem.map_or(Ok(numbers), Err)));
        }
        Ok(self)
    }
}

/// One variable, flattened as it is read.
#[derive(Default)]
struct Variable {
    name: String,
    /// The indices of the value being read, from 1.
    place: Vec<usize>,
    /// The length of the lists at each depth, and the depth of the numbers, once seen.
    extents: Vec<Option<usize>>,
    rank: Option<usize>,
    values: Vec<f64>,
    first_real: Option<usize>,
    problem: Option<String>,
}

impl Variable {
    /// Keeps the first problem.
    fn complain(&mut self, complaint: fmt::Arguments<'_>) {
        if self.problem.is_none() {
            let place: Vec<_> = self.place.iter().map(usize::to_string).collect();
            let place =
                if place.is_empty() { String::new() } else { format!("[{}]", place.join(",")) };
            self.problem = Some(format!("{}{place} {complaint}", self.name));
        }
    }

    fn number<E>(&mut self, value: f64, is_integer: bool) -> Result<(), E> {
        if self.extents.len() > *self.rank.insert(self.place.len()) {
            self.complain(format_args!("is a number, but the entries before it are lists"));
        }
        if !is_integer {
            self.first_real.get_or_insert(self.values.len());
        }
        self.values.push(value);
        Ok(())
    }

    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        self.place.push(1);
        if self.place.len() > MAX_DEPTH {
            return Err(E::custom(format_args!(
                "`{}` nests more than {MAX_DEPTH} deep",
                self.name
            )));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Variable {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! integers {
    ($($method:ident: $int:ty),*) => {$(
        fn $method<E>(self, value: $int) -> Result<(), E> {
            self.number(value as f64, true)
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Variable {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number or a list")
    }

    integers!(visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128);

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.number(value, false)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        let shown: String = text.chars().take(40).collect();
        match text.parse::<f64>() {
            // "NaN", "Inf" and "Infinity", with or without a sign.
            Ok(value) if !text.contains(|c: char| c.is_ascii_digit()) => {
                return self.number(value, false);
            }
            Ok(_) => {
                self.complain(format_args!("is the text {shown:?}; write numbers without quotes"))
            }
            Err(_) => {
                self.complain(format_args!("is the text {shown:?}, but Stan takes only numbers"))
            }
        }
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.complain(format_args!("is {value}; write it as {}", u8::from(value)));
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.complain(format_args!(
            "is null, but Stan has no missing values; drop it, or model it"
        ));
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let depth = self.place.len();
        if self.rank.is_some_and(|rank| rank <= depth) {
            self.complain(format_args!("is a list, but the entries before it are numbers"));
        }
        if self.extents.len() <= depth {
            self.extents.resize(depth + 1, None);
        }
        self.descend()?;
        while items.next_element_seed(&mut *self)?.is_some() {
            self.place[depth] += 1;
        }
        let length = self.place.swap_remove(depth) - 1;
        let expected = *self.extents[depth].get_or_insert(length);
        if length != expected {
            self.complain(format_args!(
                "has {length} entries, but the lists before it have {expected}"
            ));
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.complain(format_args!(
            "is an object in braces, but must be a number or a list in brackets"
        ));
        self.descend()?;
        while entries.next_key::<String>()?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        self.place.pop();
        Ok(())
    }
}
