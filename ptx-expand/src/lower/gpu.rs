//! A block as one `asm!`.

use proc_macro2::{Literal, TokenStream};

use super::frame::{constant_value, input, outputs};
use super::template::{self, Carrier};
use super::{Private, local, ours};
use crate::block::{Block, RustOperand};

pub(super) fn lower(private: &Private, block: &Block) -> TokenStream {
    let carriers = template::carriers(block);
    let (mut declarations, mut operands) = (TokenStream::new(), TokenStream::new());
    let mut results: Vec<Vec<TokenStream>> = vec![Vec::new(); block.operands.len()];
    for (index, &Carrier { operand: owner, element, bits, shift }) in carriers.iter().enumerate() {
        let operand = &block.operands[owner];
        let (class, ty, register) = (local("reg", bits as usize), local("u", bits as usize), local("register", index));
        let (value, distance) = (input(owner, element), Literal::u32_unsuffixed(shift));
        let value =
            if shift == 0 { ours!(#value as #private::#ty) } else { ours!((#value >> #distance) as #private::#ty) };
        // Never the `late` forms: with several instructions, an output must not share an input's register.
        operands.extend(match (operand.is_read, operand.is_written) {
            (_, false) => ours!(in(#class) #value,),
            (false, true) => ours!(out(#class) #register,),
            (true, true) => ours!(inout(#class) #value => #register,),
        });
        if operand.is_written {
            declarations.extend(ours!(let #register: #private::#ty;));
            let signed = operand.extends_sign.then(|| ours!(.cast_signed()));
            let widened = ours!(#register #signed as #private::u128);
            let low = if shift == 0 { None } else { results[owner].pop() };
            results[owner].push(low.map_or_else(|| widened.clone(), |low| ours!(#low | (#widened) << #distance)));
        }
    }
    for constant in &block.constants {
        let value = constant_value(private, constant);
        operands.extend(ours!(const #value,));
    }
    let outputs = outputs(block, |index| results[index].clone());
    let options = options(block);
    let asm = |with_predicates: bool| {
        let text = template::text(block, with_predicates);
        ours!(#private::block!(#text, #operands options(#options));)
    };
    let mut asms = asm(false);
    if block.operands.iter().any(RustOperand::may_be_predicate) {
        let other = asm(true);
        asms = ours!(if _are_predicates { #other } else { #asms });
    }
    ours!(#declarations #asms #outputs)
}

fn options(block: &Block) -> TokenStream {
    let pure = block.is_pure().then(|| ours!(pure,));
    let nostack = (!block.any(|effects| effects.uses_stack)).then(|| ours!(nostack));
    match (block.any(|effects| effects.reads_memory), block.any(|effects| effects.writes_memory)) {
        (_, true) => ours!(#nostack),
        (true, false) => ours!(#pure readonly, #nostack),
        (false, false) => ours!(#pure nomem, #nostack),
    }
}
