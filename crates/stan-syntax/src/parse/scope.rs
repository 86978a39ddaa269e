//! Which variables are visible, and the slot of each.

use crate::Error;
use crate::ast::{Name, Slot};
use std::collections::HashMap;

/// The variables of one frame. Stan forbids shadowing, so a visible name has one meaning.
#[derive(Default)]
pub(super) struct Scope {
    visible: HashMap<String, Slot>,
    /// The visible names, oldest first.
    order: Vec<String>,
    /// The name in every slot so far.
    slots: Vec<String>,
}

impl Scope {
    pub fn declare(&mut self, name: &Name) -> Result<Slot, Error> {
        let slot = self.slots.len();
        if self.visible.insert(name.text.clone(), slot).is_some() {
            return Err(Error::invalid(name.span, format!("`{}` is already declared", name.text))
                .with_hint("choose another name: an inner variable may not hide an outer one"));
        }
        self.order.push(name.text.clone());
        self.slots.push(name.text.clone());
        Ok(slot)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.visible.contains_key(name)
    }

    pub fn find(&self, name: &Name) -> Result<Slot, Error> {
        let text = name.text.as_str();
        self.visible.get(text).copied().ok_or_else(|| {
            let error = Error::invalid(name.span, format!("`{text}` is not declared"));
            match text {
                "lp__" => error.with_hint("write `target += ...;` to add, `target()` to read"),
                "true" | "false" | "TRUE" | "FALSE" => error.with_hint("write 1 or 0"),
                _ if self.slots.iter().any(|earlier| earlier == text) => {
                    error.with_hint("its declaration holds only inside an earlier block or loop")
                }
                _ => error
                    .with_hint("declare it, with its type, before it is used")
                    .with_nearest(text, self.order.iter().map(String::as_str)),
            }
        })
    }

    /// A mark to [`close`](Self::close) at.
    pub fn open(&self) -> usize {
        self.order.len()
    }

    /// Hides what was declared since `mark`.
    pub fn close(&mut self, mark: usize) {
        for name in self.order.drain(mark..) {
            self.visible.remove(&name);
        }
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }
}
