//! Register assignment, and the removal of instructions whose results are not read.

use super::{Code, Program};
use crate::plan::NONE;

impl Program {
    /// Walks backwards: a value takes a register at its last use, and frees it where it is made.
    /// The register freed most recently is reused first, since it is the likeliest to be in cache.
    pub fn assign_registers(&mut self) {
        let mut assigned = vec![NONE; self.instructions.len()];
        let mut free = Vec::new();
        let mut count = 0;
        let mut kept = self.instructions.len();
        for at in (0..self.instructions.len()).rev() {
            let mut instruction = self.instructions[at];
            let writes = !matches!(
                instruction.code,
                Code::Argument { .. } | Code::Bound { .. } | Code::Output(_) | Code::Total
            );
            if writes {
                instruction.out = match (assigned[at], instruction.code) {
                    // A call whose value goes unread may still be needed for its derivatives.
                    (NONE, Code::Call { .. }) => take(&mut free, &mut count),
                    (NONE, _) => continue,
                    (register, _) => register,
                };
                free.push(instruction.out);
            }
            let mut read = |value: u32| {
                if value != NONE && assigned[value as usize] == NONE {
                    assigned[value as usize] = take(&mut free, &mut count);
                }
                if value == NONE { 0 } else { assigned[value as usize] }
            };
            instruction.operands = instruction.operands.map(&mut read);
            match instruction.code {
                Code::Linear { start, end, .. } | Code::SumLogs { start, end } => {
                    for entry in &mut self.scaled[start as usize..end as usize] {
                        entry.x = read(entry.x);
                    }
                }
                Code::Inner { start, end } => {
                    for entry in &mut self.products[start as usize..end as usize] {
                        *entry = entry.map(&mut read);
                    }
                }
                _ => {}
            }
            kept -= 1;
            self.instructions[kept] = instruction;
        }
        self.instructions.drain(..kept);
        self.instructions.shrink_to_fit();
        self.registers = count as usize;
    }
}

fn take(free: &mut Vec<u32>, count: &mut u32) -> u32 {
    free.pop().unwrap_or_else(|| {
        *count += 1;
        *count - 1
    })
}
