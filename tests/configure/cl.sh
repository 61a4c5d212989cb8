#!/bin/bash
# A stand-in for Microsoft's cl in a language that syncprobe cannot read. It has clang do the work,
# which also drops an unused static function, and gives the codes that Microsoft documents.
echo "$*" >>commands
clang=(clang -U__clang__ -U__GNUC__ -D_MSC_VER=1930 -std=gnu89 -fno-builtin -nostdinc -isystem sdk
    -fno-caret-diagnostics -fno-spell-checking -ferror-limit=0 -Wimplicit-function-declaration -Wno-implicit-int)
# C4013 and C4996 are of level 3, and the default is level 1.
hidden='C4013|C4996'
for argument; do
    case $argument in
    -w14013 | -w14996) hidden=${hidden/C${argument#-w1}/none} ;;
    -w) clang+=(-w) ;;
    -P) clang+=(-E) ;;
    -Fi* | -Fe*) product=${argument:3} ;;
    -Fo*) product=${product:-${argument:3}} ;;
    *.lib) clang+=("-l${argument%.lib}") ;;
    -c | -[DUI]* | /* | .) clang+=("$argument") ;;
    esac
done
output=$("${clang[@]}" -o "$product" 2>&1)
status=$?
sed -nE "
    s/.*undefined reference to .main'.*/LINK : fatal error LNK1561: ###/p
    s/.*undefined reference to .(\w+)'.*/p.obj : error LNK2019: ### \"\1\" ###/p
    s/.*multiple definition of .(\w+)'.*/p.obj : error LNK2005: \1 ###/p
    s/.*cannot find -l(\w+).*/LINK : fatal error LNK1181: ### \"\1.lib\"/p
    s/^([^:]+):([0-9]+):[0-9]+: (fatal error|error|warning): /\1(\2): \3: /; T
    s/fatal error: '(.*)' file not found.*/### C1083: ### \"\1\"/p
    s/error: use of undeclared identifier '(\w+)'.*/error C2065: \"\1\": ###/p
    s/error: unknown type name '(\w+)'.*/error C2061: ### \"\1\"/p
    s/error: expected .*/error C2143: ###/p
    s/error: too many arguments.*macro.*/error C4002: ###/p
    s/error: too few arguments.*macro.*/error C4003: ###/p
    s/error: (.*char \(\*\)\[.*)/error C2296: \1/p
    s/error: .*/error C2118: ###/p
    s/warning: implicit declaration of function '(\w+)'.*/warning C4013: \"\1\" ###/p
    s/warning: '(\w+)' is deprecated.*/warning C4996: \"\1\": ###/p
" <<<"$output" | grep -vE "$hidden"
exit $status
