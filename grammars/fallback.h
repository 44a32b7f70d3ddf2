// What a loose file may use without including it. The audited tree's own definitions win.

namespace lltt {
enum ExecBool : bool { NoExec, Exec };
}

namespace sfpi {
enum class LRegs { LReg0, LReg1, LReg2, LReg3, LReg4, LReg5, LReg6, LReg7 };
}

namespace ckernel {

enum Srcs { SrcA, SrcB, SrcC };

// The double-loop MOP template. The members are in the order of the configuration words.
struct ckernel_template {
    unsigned outer, inner;
    unsigned start = TT_OP_NOP, end0 = TT_OP_NOP, end1 = TT_OP_NOP;
    unsigned loop0 = TT_OP_NOP, loop1 = TT_OP_NOP, last_outer = TT_OP_NOP, last_inner = TT_OP_NOP;

    ckernel_template(unsigned rounds, unsigned passes) : outer(rounds), inner(passes) {}
    ckernel_template(unsigned rounds, unsigned passes, unsigned word)
        : outer(rounds), inner(passes), loop0(word), last_outer(word), last_inner(word) {}
    ckernel_template(unsigned rounds, unsigned passes, unsigned first, unsigned second)
        : outer(rounds), inner(passes), loop0(first), loop1(second), last_outer(second), last_inner(second) {}

    void set_start_op(unsigned word) { start = word; }
    void set_end_op(unsigned word) { set_end_ops(word, TT_OP_NOP); }
    void set_end_ops(unsigned first, unsigned second) { end0 = first, end1 = second; }
    void set_loop_op0(unsigned word) { loop0 = word; }
    void set_loop_op1(unsigned word) { loop1 = word; }
    void set_last_outer_loop_instr(unsigned word) { last_outer = word; }
    void set_last_inner_loop_instr(unsigned word) { last_inner = word; }

    // Quasar, and older releases of the others, pass the instruction buffer.
    void program(volatile unsigned *buffer = nullptr) {
        __configure_mop(0, outer, inner, start, end0, end1, loop0, loop1, last_outer, last_inner);
    }
    static void run(volatile unsigned *buffer = nullptr) { __issue_inline(0x01800000); }
    void program_and_run(volatile unsigned *buffer = nullptr) { program(), run(); }
    void program_bank0_sw_cntl(volatile unsigned *buffer) { program(); }
    static void run_bank0_sw_cntl(volatile unsigned *buffer) { run(); }
};

// The masked MOP template.
struct ckernel_unpack_template {
    bool with_b, with_halo;
    unsigned a0, a1, a2, a3, skip_a, b, skip_b;

    void program() { __configure_mop(1, with_b + 2 * with_halo, b, a0, a1, a2, a3, skip_a, skip_b); }
    static void run(unsigned rounds, unsigned mask = 0) {
        TT_MOP_CFG(mask >> 16);
        TT_MOP(0, rounds - 1, mask & 0xffff);
    }
    void program_and_run(unsigned rounds, unsigned mask = 0) { program(), run(rounds, mask); }
};

}  // namespace ckernel
