//! The assembler sees a probe's assembly, even where an optimiser would drop it.

use super::*;

#[test]
fn unused_assembly_that_the_assembler_refuses_is_no() {
    let bench = Bench::new();
    let bad = "void unused(void) { __asm__(\"no_such_opcode\"); }";
    let compiled = format!("code = {bad:?}, compile_only = true");
    let rows = [
        (condition("unused", bad), "no"),
        (condition("if_static", &format!("static {bad}")), "no"),
        (probe_with("condition", "only_compiled", &compiled), "no"),
        (
            condition("good", &bad.replace("no_such_opcode", "nop")),
            "yes",
        ),
    ];
    for compiler in installed(&["gcc", "gcc -O2", "gcc -O2 -flto", "clang", "clang -O2"]) {
        bench.expect(compiler, &rows);
    }
}

#[test]
fn assembly_that_needs_the_optimiser_is_yes() {
    let code = "static inline void with(int number) { __asm__(\"\" : : \"i\"(number)); }\n\
                int main(void) { with(1); return 0; }";
    for compiler in installed(&["gcc -O2", "clang -O2"]) {
        Bench::new().expect(compiler, &[(condition("immediate", code), "yes")]);
    }
}
