//! Reads the C++ expression of an operand.

use tree_sitter::Node;

use super::{keywords, source};

/// An expression that Rust has too. Names and literals are already in Rust's spelling.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Name(String),
    /// The digits, and the Rust type that C's suffix stands for.
    Integer(String, &'static str),
    Float(String),
    Field(Box<Self>, String),
    Index(Box<Self>, Box<Self>),
    Call(Box<Self>, Vec<Self>),
    Deref(Box<Self>),
    AddressOf(Box<Self>),
    /// `-`, `~` or `!`, with C's meaning.
    Unary(char, Box<Self>),
    Binary(Box<Self>, String, Box<Self>),
    Choice(Box<[Self; 3]>),
    Cast(Box<Self>, String),
    PointerCast(Box<Self>, String),
    /// `__cvta_generic_to_shared` of a pointer.
    SharedAddress(Box<Self>),
}

/// Longer chains of operators than this are refused, so that recursion stays shallow.
const DEEPEST: usize = 100;

/// The error is the part that has no Rust counterpart.
pub fn parse(text: &str) -> Result<Expression, String> {
    if text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return Ok(name(text));
    }
    if source::nests_too_deep(text.chars()) {
        return Err(format!("{}…", text.chars().take(20).collect::<String>()));
    }
    let program = format!("auto _ = ({text});");
    let tree = source::parse(&program);
    let root = tree.root_node();
    let value = root.child(0).and_then(|node| node.child_by_field_name("declarator")?.child_by_field_name("value"));
    Reader { program: &program }.read(value.filter(|_| !root.has_error()).ok_or(text)?, 0)
}

fn name(text: &str) -> Expression {
    match text {
        "true" => Expression::Integer("1".into(), ""),
        "false" | "NULL" | "nullptr" => Expression::Integer("0".into(), ""),
        "this" => Expression::Name("self".into()),
        _ => Expression::Name(keywords::identifier(text)),
    }
}

struct Reader<'a> {
    program: &'a str,
}

impl Reader<'_> {
    fn text(&self, node: Node) -> &str {
        &self.program[node.byte_range()]
    }

    fn read(&self, node: Node, depth: usize) -> Result<Expression, String> {
        use Expression::*;
        let text = self.text(node);
        if depth > DEEPEST {
            return Err(text.into());
        }
        let field = |name: &str| node.child_by_field_name(name).ok_or(text);
        let read = |name: &str| self.read(field(name)?, depth + 1);
        let spelled = |name: &str| field(name).map(|child| self.text(child));
        let all = |list: Node| -> Result<Vec<Expression>, String> {
            list.named_children(&mut list.walk()).map(|child| self.read(child, depth + 1)).collect()
        };
        let only = |list: Node| Ok::<_, String>(<[_; 1]>::try_from(all(list)?).map_err(|_| text)?[0].clone());
        Ok(match node.kind() {
            "identifier" | "true" | "false" | "null" | "this" => name(text),
            "qualified_identifier" | "template_function" => Name(path(text)),
            "number_literal" => number(text).ok_or(text)?,
            "parenthesized_expression" => only(node)?,
            // It is written as a tuple.
            "initializer_list" => Call(Name(String::new()).into(), all(node)?),
            "field_expression" if let Some(function) = built_in(text) => Call(Name(function).into(), Vec::new()),
            "field_expression" => {
                let base = match (read("argument")?, spelled("operator")?) {
                    (base, "->") if base != name("this") => deref(base),
                    (base, _) => base,
                };
                Field(base.into(), path(spelled("field")?.trim_start_matches("template ")))
            }
            "subscript_expression" => match (read("argument")?, only(field("indices")?)?) {
                (AddressOf(ref element), offset) if let Index(array, start) = &**element => {
                    Index(array.clone(), Binary(start.clone(), "+".into(), offset.into()).into())
                }
                (pointer, Integer(digits, _)) if pointer.is_pointer() && digits == "0" => deref(pointer),
                (pointer, offset) if pointer.is_pointer() => deref(Binary(pointer.into(), "+".into(), offset.into())),
                (array, index) => Index(array.into(), index.into()),
            },
            "pointer_expression" if spelled("operator")? == "*" => deref(read("argument")?),
            "pointer_expression" => AddressOf(read("argument")?.into()),
            "unary_expression" => match spelled("operator")? {
                "+" => read("argument")?,
                "-" => Unary('-', read("argument")?.into()),
                "~" | "compl" => Unary('~', read("argument")?.into()),
                _ => Unary('!', read("argument")?.into()),
            },
            "binary_expression" => Binary(read("left")?.into(), spelled("operator")?.into(), read("right")?.into()),
            "conditional_expression" => Choice([read("condition")?, read("consequence")?, read("alternative")?].into()),
            "cast_expression" => cast(read("value")?, spelled("type")?),
            "compound_literal_expression" => cast(only(field("value")?)?, spelled("type")?),
            "sizeof_expression" => {
                let size = match (spelled("type"), read("value")) {
                    (Ok(ty), _) => format!("size_of::<{}>", rust_type(ty)),
                    // The parser can't tell `sizeof(T)` from `sizeof(x)`, but custom does.
                    (_, Ok(Name(ty))) if ty.starts_with(char::is_uppercase) || ty.ends_with("_t") => {
                        format!("size_of::<{ty}>")
                    }
                    _ => return Err(text.into()),
                };
                Call(Name(size).into(), Vec::new())
            }
            "call_expression" => {
                let (function, arguments) = (spelled("function")?, field("arguments")?);
                match function.split_once('<').map(|(name, rest)| (name.trim(), rest.trim_end().strip_suffix('>'))) {
                    Some(("static_cast" | "reinterpret_cast" | "const_cast", Some(ty))) => cast(only(arguments)?, ty),
                    _ if function == "__cvta_generic_to_shared" => SharedAddress(only(arguments)?.into()),
                    _ if scalar(function).is_some() => cast(only(arguments)?, function),
                    _ => match INTRINSICS.iter().find(|row| row.0 == function) {
                        Some((_, rust)) => Call(Name(rust.to_string()).into(), all(arguments)?),
                        None => Call(read("function")?.into(), all(arguments)?),
                    },
                }
            }
            _ => return Err(text.into()),
        })
    }
}

const INTRINSICS: &[(&str, &str)] = &[
    ("__float_as_uint", "f32::to_bits"),
    ("__uint_as_float", "f32::from_bits"),
    ("__half_as_ushort", "f16::to_bits"),
    ("__bfloat16_as_ushort", "bf16::to_bits"),
];

/// The wrapper for `threadIdx.x` and its like.
fn built_in(text: &str) -> Option<String> {
    let (variable, axis) = text.split_once('.')?;
    let functions =
        [("threadIdx", "thread_idx"), ("blockIdx", "block_idx"), ("blockDim", "block_dim"), ("gridDim", "grid_dim")];
    functions.iter().find(|row| row.0 == variable).map(|(_, function)| format!("thread::{function}_{axis}"))
}

impl Expression {
    /// Whether its syntax alone shows that it is a pointer.
    pub fn is_pointer(&self) -> bool {
        match self {
            Self::AddressOf(_) | Self::PointerCast(..) => true,
            Self::Binary(left, operator, right) if operator == "+" => left.is_pointer() || right.is_pointer(),
            Self::Binary(left, operator, right) if operator == "-" => left.is_pointer() && !right.is_pointer(),
            _ => false,
        }
    }

    /// Whether Rust gives it the type `bool`, where C would use it as a number.
    pub fn is_truth(&self) -> bool {
        match self {
            Self::Binary(_, operator, _) => ["==", "!=", "<", "<=", ">", ">=", "&&", "||"].contains(&operator.as_str()),
            Self::Unary(operator, _) => *operator == '!',
            _ => false,
        }
    }

    /// Whether `test` holds for it or for any part of it.
    pub fn any(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Name(_) | Self::Integer(..) | Self::Float(_) => false,
                Self::Field(inner, _) | Self::Cast(inner, _) | Self::PointerCast(inner, _) => inner.any(test),
                Self::Deref(inner) | Self::AddressOf(inner) | Self::Unary(_, inner) => inner.any(test),
                Self::SharedAddress(inner) => inner.any(test),
                Self::Index(left, right) | Self::Binary(left, _, right) => left.any(test) || right.any(test),
                Self::Call(function, arguments) => function.any(test) || arguments.iter().any(|each| each.any(test)),
                Self::Choice(parts) => parts.iter().any(|part| part.any(test)),
            }
    }

    /// The variable that a place is a part of, or is reached through.
    pub fn root(&self) -> &Self {
        match self {
            Self::Field(inner, _) | Self::Index(inner, _) | Self::Call(inner, _) | Self::Binary(inner, ..) => {
                inner.root()
            }
            Self::Deref(inner) | Self::AddressOf(inner) | Self::PointerCast(inner, _) => inner.root(),
            _ => self,
        }
    }
}

fn deref(pointer: Expression) -> Expression {
    if let Expression::AddressOf(place) = pointer { *place } else { Expression::Deref(pointer.into()) }
}

fn path(text: &str) -> String {
    let text = text.trim_start_matches("::").replace('<', "::<");
    text.split("::").map(|segment| keywords::identifier(segment.trim())).collect::<Vec<_>>().join("::")
}

fn cast(value: Expression, ty: &str) -> Expression {
    match ty.split_once(['*', '&']) {
        None if rust_type(ty) == "bool" => Expression::Unary('!', Expression::Unary('!', value.into()).into()),
        None => Expression::Cast(value.into(), rust_type(ty)),
        // A cast to a reference reads the same bits as another type.
        Some((referent, _)) if !ty.contains('*') => {
            deref(Expression::PointerCast(Expression::AddressOf(value.into()).into(), rust_type(referent)))
        }
        Some((_, rest)) if rest.contains('*') => Expression::PointerCast(value.into(), "usize".into()),
        Some((pointee, _)) => Expression::PointerCast(value.into(), rust_type(pointee.trim_end_matches('('))),
    }
}

fn unqualified(ty: &str) -> Vec<&str> {
    let is_qualifier = |word: &&str| matches!(*word, "const" | "volatile" | "typename" | "struct");
    ty.split_whitespace().filter(|word| !is_qualifier(word)).collect()
}

fn rust_type(ty: &str) -> String {
    scalar(ty).unwrap_or_else(|| path(&unqualified(ty).join(" ")))
}

/// The Rust type for one of C's or CUDA's own, on a 64-bit Linux machine.
fn scalar(ty: &str) -> Option<String> {
    let words = unqualified(ty);
    let name = words.last()?.rsplit("::").next()?;
    let known = match name {
        "float" => "f32",
        "double" => "f64",
        "half" | "__half" => "f16",
        "__nv_bfloat16" | "nv_bfloat16" => "bf16",
        "bool" => "bool",
        "void" => "u8",
        "size_t" | "uintptr_t" => "usize",
        "ptrdiff_t" | "intptr_t" => "isize",
        "uint" => "u32",
        "ushort" => "u16",
        _ => {
            let has = |word: &str| words.contains(&word);
            let sign = if has("unsigned") || name.starts_with("uint") { 'u' } else { 'i' };
            let sizes = [("char", "8"), ("short", "16"), ("long", "64"), ("__int128", "128"), ("int", "32")];
            let sized = sizes.iter().find(|size| has(size.0)).map(|size| size.1);
            let fixed = name.trim_start_matches('u').strip_prefix("int").and_then(|rest| rest.strip_suffix("_t"));
            let fixed = fixed.filter(|bits| bits.parse::<u8>().is_ok());
            return Some(format!("{sign}{}", sized.or(fixed).or((has("unsigned") || has("signed")).then_some("32"))?));
        }
    };
    Some(known.into())
}

/// Reads a literal of C's, or a decimal or octal one of PTX's.
pub fn number(text: &str) -> Option<Expression> {
    if let Some(rest) = text.strip_prefix(['-', '+']) {
        let number = number(rest.trim_start())?;
        return Some(if text.starts_with('-') { Expression::Unary('-', number.into()) } else { number });
    }
    let text = text.replace('\'', "_").replacen("0X", "0x", 1).replacen("0B", "0b", 1);
    if text.starts_with("0x") && text.contains(['p', 'P']) {
        return None;
    }
    if !text.starts_with("0x") && text.contains(['.', 'e', 'E']) {
        let value: f64 = text.replace('_', "").trim_end_matches(['f', 'F', 'l', 'L']).parse().ok()?;
        return Some(Expression::Float(format!("{value:?}")));
    }
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = text[digits.len()..].to_lowercase();
    let ty = match (suffix.contains('u'), suffix.contains('l')) {
        (false, false) => "",
        (true, false) => "u32",
        (false, true) => "i64",
        (true, true) => "u64",
    };
    let digits = match digits.as_bytes() {
        [b'0', b'0'..=b'9', ..] => format!("0o{}", &digits[1..]),
        _ => digits.into(),
    };
    Some(Expression::Integer(digits, ty))
}
