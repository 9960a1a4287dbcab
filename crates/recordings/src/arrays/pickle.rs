//! Reads a pickle as plain data. Nothing that it names is imported or called.

use std::collections::HashMap;

use super::table::Fault;

/// One object. Those within it are given by their place in the list of all.
pub enum Object {
    /// `None`, or bytes.
    Nothing,
    /// An integer, a float or a truth value.
    Number(f64),
    Text(String),
    /// The name of a class or a function, without its module.
    Global(String),
    /// A tuple or a list.
    Sequence(Vec<usize>),
    /// Keys and values in turn.
    Dict(Vec<usize>),
    /// What would be called, and its arguments.
    Call(usize, usize),
    /// A reference to something outside the pickle.
    Persistent(usize),
}

struct Machine<'a> {
    bytes: &'a [u8],
    objects: Vec<Object>,
    stack: Vec<usize>,
    marks: Vec<usize>,
    memo: HashMap<u64, usize>,
}

const DAMAGED: &str = "its pickle is damaged";

/// All objects of a pickle, and the place of the outermost.
pub fn parse(bytes: &[u8]) -> Result<(Vec<Object>, usize), Fault> {
    let mut machine = Machine {
        bytes,
        objects: Vec::new(),
        stack: Vec::new(),
        marks: Vec::new(),
        memo: HashMap::new(),
    };
    loop {
        match machine.take(1)?[0] {
            b'.' => return machine.pop().map(|root| (machine.objects, root)),
            code => machine.obey(code)?,
        }
    }
}

impl<'a> Machine<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        Ok(self.bytes.split_off(..count).ok_or(DAMAGED)?)
    }

    /// An unsigned little-endian integer of so many bytes.
    fn integer(&mut self, size: usize) -> Result<u64, Fault> {
        Ok(self.take(size)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    /// Bytes that follow their count, which has so many bytes.
    fn counted(&mut self, size: usize) -> Result<&'a [u8], Fault> {
        let count = self.integer(size)?;
        self.take(count as usize)
    }

    fn line(&mut self) -> Result<String, Fault> {
        let length = memchr::memchr(b'\n', self.bytes).ok_or(DAMAGED)?;
        Ok(String::from_utf8_lossy(&self.take(length + 1)?[..length]).into())
    }

    fn top(&self) -> Result<usize, Fault> {
        Ok(*self.stack.last().ok_or(DAMAGED)?)
    }

    fn pop(&mut self) -> Result<usize, Fault> {
        Ok(self.stack.pop().ok_or(DAMAGED)?)
    }

    /// The last `count` of the stack, or without a count all since the last mark.
    fn pop_some(&mut self, count: Option<usize>) -> Result<Vec<usize>, Fault> {
        let first =
            count.map_or_else(|| self.marks.pop(), |count| self.stack.len().checked_sub(count));
        Ok(self.stack.split_off(first.filter(|&first| first <= self.stack.len()).ok_or(DAMAGED)?))
    }

    /// Adds items to the list or dict below them.
    fn fill(&mut self, count: Option<usize>) -> Result<(), Fault> {
        let (items, container) = (self.pop_some(count)?, self.top()?);
        if let Object::Sequence(own) | Object::Dict(own) = &mut self.objects[container] {
            own.extend(items);
        }
        Ok(())
    }

    fn remember(&mut self, key: u64) -> Result<(), Fault> {
        self.top().map(|top| self.memo.extend([(key, top)]))
    }

    /// Follows one opcode of protocols 2 to 5.
    fn obey(&mut self, code: u8) -> Result<(), Fault> {
        let text = |bytes: &[u8]| Object::Text(String::from_utf8_lossy(bytes).into());
        let object = match code {
            0x80 => return self.take(1).map(drop),
            0x95 => return self.take(8).map(drop),
            b'b' => return self.pop().map(drop),
            b'(' => {
                self.marks.push(self.stack.len());
                return Ok(());
            }
            b'a' => return self.fill(Some(1)),
            b's' => return self.fill(Some(2)),
            b'e' | b'u' => return self.fill(None),
            b'q' | b'r' => {
                return self
                    .integer(if code == b'q' { 1 } else { 4 })
                    .and_then(|key| self.remember(key));
            }
            0x94 => return self.remember(self.memo.len() as u64),
            b'h' | b'j' => {
                let key = self.integer(if code == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).ok_or(DAMAGED)?);
                return Ok(());
            }
            b'N' => Object::Nothing,
            b'C' => self.counted(1).map(|_| Object::Nothing)?,
            b'B' => self.counted(4).map(|_| Object::Nothing)?,
            0x88 | 0x89 => Object::Number(f64::from(code == 0x88)),
            b'K' => Object::Number(self.integer(1)? as f64),
            b'M' => Object::Number(self.integer(2)? as f64),
            b'J' => Object::Number((self.integer(4)? as i32).into()),
            b'G' => Object::Number(f64::from_bits(self.integer(8)?.swap_bytes())),
            0x8a => {
                let digits = self.counted(1)?;
                let sign = digits.last().map_or(0.0, |&last| -f64::from(last >= 0x80));
                Object::Number(
                    digits.iter().rev().fold(sign, |sum, &digit| sum * 256.0 + f64::from(digit)),
                )
            }
            b'U' | 0x8c => text(self.counted(1)?),
            b'T' | b'X' => text(self.counted(4)?),
            b'c' => self.line().and_then(|_module| self.line()).map(Object::Global)?,
            0x93 => {
                let name = self.pop_some(Some(2))?[1];
                let Object::Text(name) = &self.objects[name] else { return Err(DAMAGED.into()) };
                Object::Global(name.clone())
            }
            b')' | b']' => Object::Sequence(Vec::new()),
            b't' => Object::Sequence(self.pop_some(None)?),
            0x85..=0x87 => Object::Sequence(self.pop_some(Some(usize::from(code - 0x84)))?),
            b'}' => Object::Dict(Vec::new()),
            b'Q' => Object::Persistent(self.pop()?),
            b'R' | 0x81 => {
                let (arguments, callee) = (self.pop()?, self.pop()?);
                match &self.objects[callee] {
                    Object::Global(name) if name.to_lowercase().ends_with("dict") => {
                        Object::Dict(Vec::new())
                    }
                    _ => Object::Call(callee, arguments),
                }
            }
            _ => {
                return Err(format!(
                    "its pickle has the opcode {code:#04x}, which a file of tensors does not need"
                )
                .into());
            }
        };
        self.stack.push(self.objects.len());
        self.objects.push(object);
        Ok(())
    }
}
