// The LLK and sfpi dialect, rewritten into plain C++. These definitions win over the audited tree's own.
// Names that start with two underscores are intrinsics of hazard_audit/source/evaluate/intrinsics.py.

// Specifiers that carry nothing that matters here.
#define __extension__
#define __restrict
#define __restrict__
#define __inline inline
#define __inline__ inline
#define _Pragma(...)
#define alignas(...)
#define sfpi_inline inline
#define ALWI inline
#define FORCE_INLINE inline
#define TT_ALWAYS_INLINE inline
#define NOINLINE
#define tt_l1_ptr
#define tt_reg_ptr

// sfpi's predicated blocks. Every arm is issued; only the enabled lanes differ.
#define v_if(...) { __sfpi_predicate(__VA_ARGS__);
#define v_elseif(...) __sfpi_predicate(); __sfpi_predicate(__VA_ARGS__);
#define v_else __sfpi_predicate();
#define v_endif __sfpi_predicate(); }
#define v_block { __sfpi_predicate();
#define v_and(...) __sfpi_predicate(__VA_ARGS__)
#define v_endblock __sfpi_predicate(); }

// Ways to issue an encoded word.
#define TTI_INSN(...) __issue_inline(__VA_ARGS__)
#define INSTRUCTION_WORD(...) __issue_inline(__VA_ARGS__)
#define TT_INSN(...) __issue_pushed(__VA_ARGS__)
#define TT_IP_INSN(port, word, ...) (port, __issue_pushed(word))
#define TT_OP(opcode, operands) (((opcode) << 24) + (operands))

// Checks and logging, which are compiled out of a release build.
#define ASSERT(...)
#define LLK_ASSERT(...)
#define LLK_ASSERT_BLOCK(...)
#define LLK_PANIC(...)
#define WAYPOINT(...)
#define DEVICE_PRINT(...)
#define DeviceZoneScopedN(...)

// Built-ins that take a type, which the grammar cannot parse as an argument.
#define __builtin_bit_cast(type, ...) __bits_of(__VA_ARGS__)
#define offsetof(...) __bits_of()
