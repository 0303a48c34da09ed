//! Random blocks that are valid by the rules of the language.

use fastrand::Rng;

const TYPES: [&str; 7] = ["pred", "u8", "u16", "u32", "u64", "f32", "b128"];

/// `>ty` stands for something that can be written, `=ty` for a register or a variable, and `<ty` for any value.
const STATEMENTS: &[&str] = &[
    "add.u32 >u32 , <u32 , <u32 ;",
    "mad.wide.u32 >u64 , <u32 , <u32 , <u64 ;",
    "mul.lo.u16 >u16 , <u16 , <u16 ;",
    "fma.f32.rn >f32 , <f32 , <f32 , <f32 ;",
    "setp.lt.u32 >pred , <u32 , <u32 ;",
    "setp.eq.and.u64 >pred | _ , <u64 , <u64 , ! =pred ;",
    "selp.u16 >u16 , <u16 , <u16 , =pred ;",
    "xor.pred >pred , =pred , ! =pred ;",
    "lop3.b32 >u32 , <u32 , <u32 , <u32 , 0x96 ;",
    "bfe.u32 >u32 , <u32 , const { N } , WARP_SZ ;",
    "cvt.u32.u8 >u32 , =u8 ;",
    "cvt.sat.u8.u32 >u8 , <u32 ;",
    "cvt.rn.f32.u64 >f32 , <u64 ;",
    "mov.u32 >u32 , %tid.x ;",
    "mov.u64 >u64 , %clock64 ;",
    "mov.b64 >u64 , { =u32 , <u32 } ;",
    "mov.b64 { >u32 , _ } , =u64 ;",
    "mov.b32 >u32 , { =u8 , =u8 , =u8 , =u8 } ;",
    "mov.b128 >b128 , { =u64 , =u64 } ;",
    "mov.b128 { _ , >u64 } , =b128 ;",
    "ld.global.u8 >u8 , [ =u64 + 3 ] ;",
    "ld.shared.v2.u16 { >u16 , _ } , [ =u32 - 4 ] ;",
    "ld.global.nc.v4.f32 f32_whole , [ =u64 + const { N * 16 } ] ;",
    "st.v4.u32 [ =u64 ] , { for k in 0..3 { u32_list[k] } , =u32 } ;",
    "st.global.b128 [ =u64 ] , =b128 ;",
    "atom.global.add.u32 >u32 , [ =u64 ] , <u32 ;",
    "shfl.sync.bfly.b32 >u32 | >pred , <u32 , 1 , 31 , 0xffffffff ;",
    "vadd.u32.u32.u32 >u32 , u32_bytes.b1 , <u32 ;",
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 f32_sum , u32_a , u32_b , f32_sum ;",
    "bar.sync 0 ;",
    "trap ;",
];

/// Statements that can't take a guard as a whole.
const SEQUENCES: &[&str] = &[
    "add.cc.u32 >u32 , <u32 , <u32 ; for k in 0..2 { addc.cc.u32 >u32 , <u32 , k ; } addc.u32 >u32 , 0 , 0 ;",
    "#[holds(f32_held)] cp.async.wait_all ;",
    "#[unchecked] add.u32 out(u32_new: u32) , in(u32_old: u32) , 7 ;",
    "{ .reg .v2 .u32 pair ; mov.b64 pair , =u64 ; sub.u32 >u32 , pair.x , pair.y ; }",
];

/// What a statement can name.
#[derive(Clone, Default)]
struct Scope {
    registers: Vec<(&'static str, String)>,
    labels: Vec<String>,
    loop_variables: Vec<String>,
}

pub fn block(rng: &mut Rng) -> String {
    scope(rng, Scope::default(), 0)
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn scope(rng: &mut Rng, mut names: Scope, depth: usize) -> String {
    let mut declarations = String::new();
    for index in 0..rng.usize(..3) {
        let ty = pick(rng, &TYPES);
        // Inner scopes reuse the names of outer ones, and `%r1` is also one of LLVM's.
        let name = pick(rng, &[format!("{ty}_t{index}_"), format!("%r{index}{depth}"), format!("%r{depth}{index}_")]);
        names.registers.retain(|(_, other)| !other.starts_with(&name));
        if name.ends_with('_') && rng.bool() {
            declarations += &format!(".reg .{ty} {name}<2>; ");
            for element in [format!("{name}0"), format!("{name}[1]")] {
                declarations += &initialise(ty, &element);
                names.registers.push((ty, element));
            }
        } else {
            let guard = pick(rng, &["", "@pred_maybe "]);
            declarations += &format!(".reg .{ty} {name}; {guard}{}", initialise(ty, &name));
            names.registers.push((ty, name));
        }
    }
    let label = rng.bool().then(|| format!("L{}", rng.usize(..=depth)));
    names.labels.extend(label.clone());
    let mut statements: Vec<String> = (0..rng.usize(1..5)).map(|_| statement(rng, &names, depth)).collect();
    if let Some(label) = label {
        statements.insert(rng.usize(..=statements.len()), format!("{label}:"));
    }
    declarations + &statements.join(" ")
}

fn initialise(ty: &str, name: &str) -> String {
    match ty {
        "pred" => format!("setp.eq.u32 {name}, u32_seed, 0; "),
        _ => format!("ld.global.{ty} {name}, [u64_memory]; "),
    }
}

fn statement(rng: &mut Rng, names: &Scope, depth: usize) -> String {
    let guard = pick(rng, &["", "", "@ =pred ", "@! =pred "]);
    match rng.usize(..10) {
        0 if depth < 3 => format!("{{ {} }}", scope(rng, names.clone(), depth + 1)),
        1 if depth < 3 => {
            let (variable, mut inner) = (format!("i{depth}"), names.clone());
            inner.loop_variables.push(variable.clone());
            let end = names.loop_variables.last().map_or("2", String::as_str);
            let range =
                pick(rng, &["0..2", "1..=2", "(0..4).step_by(2)", "(0..2).rev()", "3..3", &format!("0..{end}")])
                    .to_owned();
            format!("for {variable} in {range} {{ {} }}", scope(rng, inner, depth + 1))
        }
        2 if !names.labels.is_empty() => fill(&format!("{guard}bra {} ;", pick(rng, &names.labels)), rng, names),
        3 => fill(pick(rng, SEQUENCES), rng, names),
        _ => fill(&format!("{guard}{}", pick(rng, STATEMENTS)), rng, names),
    }
}

fn fill(template: &str, rng: &mut Rng, names: &Scope) -> String {
    let words = template.split(' ').map(|word| match word.split_at(1) {
        (">", ty) => place(rng, names, ty),
        ("=", ty) if rng.bool() => place(rng, names, ty),
        ("=", ty) => expression(rng, ty),
        ("<", ty) => match rng.usize(..4) {
            0 => immediate(rng, names, ty),
            1 => expression(rng, ty),
            _ => place(rng, names, ty),
        },
        _ => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn place(rng: &mut Rng, names: &Scope, ty: &str) -> String {
    let declared = names.registers.iter().filter(|register| register.0 == ty).collect::<Vec<_>>();
    if !declared.is_empty() && rng.usize(..3) > 0 {
        return pick(rng, &declared).1.clone();
    }
    let index = rng.choice(&names.loop_variables).map_or("1", String::as_str);
    let shapes = ["T_x", "T_y", "T_s.field", "T_s.other.0", "T_v[3]", "T_v[I]", "T_m[I + 1][n]", "*T_p", "(*T_q).x"];
    pick(rng, &shapes).replace('T', ty).replace('I', index)
}

/// Rust that reads nothing that the block writes.
fn expression(rng: &mut Rng, ty: &str) -> String {
    let shapes =
        ["T_f(y)", "T_z as Same", "(T_z ^ y)", "T_z.get()", "m::T_C", "T_g::<4, u8>()", "T_h(y)[0].x", "T_mac!(y)"];
    pick(rng, &shapes).replace('T', ty)
}

fn immediate(rng: &mut Rng, names: &Scope, ty: &str) -> String {
    let variable = rng.choice(&names.loop_variables).map_or("0", String::as_str);
    match ty {
        "f32" => pick(rng, &["1.5", "-0.0", "0f3F800000", "2e-3", "const { HALF }"]).to_owned(),
        _ => pick(rng, &["5", "-1", "0xffU", "0b101", "const { N * 4 }", variable, &format!("(2 * {variable} + 1)")])
            .to_owned(),
    }
}
