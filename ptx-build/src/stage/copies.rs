//! Copying and filling memory with the widest accesses that its alignment allows. The back end goes byte by byte.

use super::pointers;
use super::unroll::MOST_BYTES_IN_REGISTERS;
use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Attribute, Module, Opcode, Position, Type};

const WIDEST: u64 = 16;

/// A copy of more pieces than this is a loop, unless that would keep a variable out of registers.
const MOST_PIECES: u64 = 32;

/// A `memcpy`, `memmove` or `memset`. In its code, `%a` is the destination, `%b` the source or the byte, and `%c` the
/// length.
struct Transfer {
    to_alignment: u64,
    /// A fill has none.
    from_alignment: Option<u64>,
    may_overlap: bool,
}

/// Says whether there was anything to expand.
pub(super) fn expand(module: &Module) -> Result<bool> {
    let mut snippets = Snippets::new(module);
    for call in module.instructions() {
        let is = |name| call.calls_named(&format!("llvm.{name}.p0."));
        if !call.calls_named("llvm.mem") || !(is("memcpy") || is("memmove") || is("memset")) {
            continue;
        }
        let [to, from, length, is_volatile] = call.arguments()[..] else { continue };
        if !is_volatile.is_null() || length.ty() != Type::integer(64) || !is("memset") && from.ty() != to.ty() {
            continue;
        }
        let alignment =
            |index| call.attribute(Position::Parameter(index), "align").map_or(1, Attribute::value).min(WIDEST);
        let transfer = Transfer {
            to_alignment: alignment(0),
            from_alignment: (!is("memset")).then(|| alignment(1)),
            may_overlap: is("memmove"),
        };
        let has_variable = [to, from].iter().any(|pointer| pointers::base(*pointer).is(Opcode::Alloca));
        let most = if has_variable { MOST_BYTES_IN_REGISTERS } else { MOST_PIECES * transfer.width() };
        let body = match length.as_integer() {
            Some(length) if length <= most => transfer.straight(length),
            _ => transfer.looped(),
        };
        snippets.replace(call, &[to, from, length], &(transfer.pattern() + &body));
    }
    snippets.finish()
}

impl Transfer {
    /// The bytes in a piece. LLVM splits the accesses on the side that is less aligned.
    fn width(&self) -> u64 {
        self.to_alignment.max(self.from_alignment.unwrap_or(1))
    }

    /// The type of a piece, made of what it would be split into.
    fn ty(&self, width: u64) -> String {
        match (width, self.to_alignment.min(self.from_alignment.unwrap_or(WIDEST))) {
            (16, 8) => "<2 x i64>".into(),
            (16, _) => "<4 x i32>".into(),
            (8, ..8) => "<2 x i32>".into(),
            _ => format!("i{}", width * 8),
        }
    }

    /// For a fill, defines `%fill.1` to `%fill.16`: a piece of each width.
    fn pattern(&self) -> String {
        let widths = [1, 2, 4, 8, 16].into_iter().filter(|_| self.from_alignment.is_none());
        let piece = |width: u64| {
            let (bytes, ty) = (format!("<{width} x i8>"), self.ty(width));
            format!(
                "%first.{width} = insertelement {bytes} poison, i8 %b, i32 0
                 %all.{width} = shufflevector {bytes} %first.{width}, {bytes} poison, <{width} x i32> zeroinitializer
                 %fill.{width} = bitcast {bytes} %all.{width} to {ty}\n"
            )
        };
        widths.map(piece).collect()
    }

    /// The load and the store of the piece at `offset`, which is a multiple of `width`. `id` tells it from the others.
    fn piece(&self, id: &str, offset: &str, width: u64) -> (String, String) {
        let ty = self.ty(width);
        let (load, value) = match self.from_alignment {
            Some(alignment) => (
                format!(
                    "%from.{id} = getelementptr inbounds i8, ptr %b, i64 {offset}
                     %piece.{id} = load {ty}, ptr %from.{id}, align {}\n",
                    alignment.min(width)
                ),
                format!("%piece.{id}"),
            ),
            None => (String::new(), format!("%fill.{width}")),
        };
        let store = format!(
            "%to.{id} = getelementptr inbounds i8, ptr %a, i64 {offset}
             store {ty} {value}, ptr %to.{id}, align {}\n",
            self.to_alignment.min(width)
        );
        (load, store)
    }

    fn straight(&self, length: u64) -> String {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < length {
            let width = self.width().min(1 << (length - offset).ilog2());
            pieces.push(self.piece(&offset.to_string(), &offset.to_string(), width));
            offset += width;
        }
        // Loads come first so that they wait together, but in batches so that they don't take every register.
        let batch = if self.may_overlap { usize::MAX } else { MOST_PIECES as usize };
        let batches = pieces.chunks(batch).flat_map(|batch| {
            let (loads, stores) = (batch.iter().map(|piece| &*piece.0), batch.iter().map(|piece| &*piece.1));
            loads.chain(stores)
        });
        batches.chain(["ret void"]).collect()
    }

    fn looped(&self) -> String {
        let width = self.width();
        let is_backward = if self.may_overlap { "icmp ugt ptr %a, %b" } else { "icmp ne i1 0, 0" };
        [
            format!(
                "%whole = and i64 %c, -{width}
                 %is.backward = {is_backward}
                 br i1 %is.backward, label %last.bytes, label %pieces\n"
            ),
            self.walk("pieces", ("0", "%whole"), width as i64, "bytes"),
            self.walk("bytes", ("%whole", "%c"), 1, "done"),
            self.walk("last.bytes", ("%c", "%whole"), -1, "last.pieces"),
            self.walk("last.pieces", ("%whole", "0"), -(width as i64), "done"),
            "done: ret void".into(),
        ]
        .concat()
    }

    /// A loop called `name` over the bytes between two offsets, which goes on to the block `after`.
    fn walk(&self, name: &str, (start, end): (&str, &str), step: i64, after: &str) -> String {
        let offset = if step > 0 { format!("%{name}.at") } else { format!("%{name}.next") };
        let (load, store) = self.piece(name, &offset, step.unsigned_abs());
        format!(
            "{name}:
               %{name}.is.empty = icmp eq i64 {start}, {end}
               br i1 %{name}.is.empty, label %{after}, label %{name}.step
             {name}.step:
               %{name}.at = phi i64 [{start}, %{name}], [%{name}.next, %{name}.step]
               %{name}.next = add i64 %{name}.at, {step}
               {load}{store}
               %{name}.is.done = icmp eq i64 %{name}.next, {end}
               br i1 %{name}.is.done, label %{after}, label %{name}.step\n"
        )
    }
}
