/* Synthetic Wormhole kernels, not meant to run. A `hazard:` comment names the consumer of the line's producer. */
extern volatile unsigned __instrn_buffer[];
#define RAW(word) __asm__ volatile(".ttinsn %0" ::"n"(word))
#define PUSH(word) (__instrn_buffer[0] = (word))
#define KERNEL __attribute__((noipa)) void

#define MAD(d) (0x84012300u + ((d) << 4))
#define IADD(d) (0x79000404u + ((d) << 4))
#define STORE(s, at) (0x7200c000u + ((s) << 20) + (at))
#define NOP 0x8f000000u
#define REPLAY(start, length, load) (0x04000000u + ((start) << 14) + ((length) << 4) + (load))

KERNEL adjacent(void) {
    RAW(MAD(0)); // hazard: SFPIADD
    RAW(IADD(0));
}
KERNEL padded(void) {
    RAW(MAD(0));
    PUSH(NOP);
    RAW(IADD(0));
}
KERNEL back_edge(int n) {
    do {
        RAW(IADD(1));
        RAW(MAD(1)); // hazard: SFPIADD
    } while (--n);
    RAW(NOP);
}
KERNEL ends_in_producer(void) {
    RAW(MAD(2)); // hazard: SFPSTORE
}
KERNEL starts_with_consumer(unsigned at) { PUSH(STORE(2, at & 0x3fe)); }
KERNEL two_calls(unsigned at) {
    ends_in_producer();
    starts_with_consumer(at);
}
KERNEL push(unsigned word) { PUSH(word); }
KERNEL word_as_argument(void) {
    RAW(MAD(3));
    push(NOP);
    RAW(MAD(3)); // hazard: SFPIADD
    push(IADD(3));
}
KERNEL jump_table(int mode) {
    RAW(MAD(7)); // hazard: SFPSTORE
    switch (mode) {
    case 0: RAW(IADD(0)); break;
    case 1: RAW(IADD(1)); break;
    case 2: RAW(STORE(7, 0)); break;
    case 3: RAW(IADD(2)); break;
    case 4: RAW(IADD(3)); break;
    }
    RAW(NOP);
}
KERNEL replayed(void) {
    RAW(REPLAY(0, 2, 1));
    RAW(IADD(5));
    RAW(MAD(5)); // hazard: SFPIADD
    RAW(REPLAY(0, 2, 0));
    RAW(REPLAY(0, 2, 0));
    RAW(NOP);
}
KERNEL mop(void) {
    volatile unsigned *config = (volatile unsigned *)0xffb80000;
    config[0] = 1;
    config[1] = 4;
    config[2] = config[3] = config[4] = 0x02000000;
    config[5] = MAD(6); // hazard: SFPIADD
    config[6] = IADD(6);
    config[7] = config[8] = NOP;
    RAW(0x01800000u);
}
KERNEL counted_addresses(unsigned base, int rows) {
    for (int row = 0; row < rows; row++) {
        RAW(MAD(7));
        PUSH(STORE(6, base + 2 * row));
    }
}
extern void elsewhere(void);
KERNEL unknown_callee(void) {
    RAW(MAD(0));
    elsewhere();
    RAW(NOP);
}
