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

#[test]
fn needing_the_optimiser_hides_no_missing_function() {
    let code = "static inline void with(int number) { __asm__(\"\" : : \"i\"(number)); }\n\
                int nowhere(void); int unused(void) { with(1); return nowhere(); }";
    for compiler in installed(&[
        "gcc -O2 -flto",
        "clang -O2 -ffunction-sections -Wl,--gc-sections",
    ]) {
        Bench::new().expect(compiler, &[(condition("both", code), "no")]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn what_only_the_code_generator_refuses_is_never_yes() {
    let aes = "typedef long long V __attribute__((vector_size(16)));\n\
               V mix(V a, V b) { return __builtin_ia32_aesenc128(a, b); }";
    let register = "int pin(int x) { __asm__(\"\" : \"+w\"(x)); return x; }";
    let only_compiled = format!("code = {register:?}, compile_only = true");
    let rows = [
        (condition("aes", aes), "no"),
        (condition("register", register), "no"),
        (
            probe_with("condition", "only_compiled", &only_compiled),
            "no",
        ),
    ];
    for compiler in ["gcc -O2", "gcc -O2 -flto", "gcc -flto -rdynamic"] {
        Bench::new().expect(compiler, &rows);
    }
    let unused_result = condition("unused", &register.replace("return x", "return 0"));
    let found = Bench::new().expect("gcc -O2", &[(unused_result, "unknown")]);
    assert!(reason(&found["unused"]).contains("volatile"));
}
