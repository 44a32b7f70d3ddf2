// arch: wh bh qsr
// What else gives the FPU its source bank back, and the move that an entry point starts with.
#ifdef ARCH_QUASAR
#define WAIT(condition) TTI_STALLWAIT(p_stall::STALL_MATH, 0, 0, p_stall::condition)
#else
#define WAIT(condition) TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::condition)
#endif

inline void move() { TTI_MOVD2A(0, 0, ADDR_MOD_0, 2, 0); }
inline void finish() { TTI_NOP; TTI_NOP; TTI_NOP; }

inline void two_waits_in_their_order()
{
    TTI_ELWADD(1, 0, 0, ADDR_MOD_0, 0); // expect: wh=hazard:SRC-BANK bh=hazard:SRC-BANK qsr=uncertain:SRC-BANK
    WAIT(SRCA_VLD);
    WAIT(MATH);
    move();
    TTI_ELWADD(1, 0, 0, ADDR_MOD_0, 0); // expect: wh=safe bh=safe qsr=safe
    WAIT(MATH);
    WAIT(SRCA_VLD);
    move();
    finish();
}

inline void a_reader_that_keeps_the_bank()
{
    TTI_ELWADD(3, 0, 0, ADDR_MOD_0, 0); // expect: wh=safe bh=safe qsr=safe
    TTI_ELWADD(2, 0, 0, ADDR_MOD_0, 0);
    move();
    finish();
}

inline void starts_with_a_move()
{
    TTI_MOVD2A(0, 0, ADDR_MOD_0, 2, 0); // expect: wh=uncertain:unknown-caller bh=uncertain:SRC-BANK qsr=uncertain
    TTI_MOVD2A(0, 4, ADDR_MOD_0, 2, 4); // expect: wh=safe bh=safe qsr=safe
}
