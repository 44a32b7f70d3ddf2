// arch: wh
// Words that are issued through a port that the code names.
inline void through_the_port_macros() {
    TT_IP_SFPMULI(nullptr, 0x4000, 0, 0); // expect: wh=hazard
    TT_IP_SFPSTORE(ckernel::instrn_buffer, 0, 0, 3, 0);
    TT_IP_SFPMULI(nullptr, 0x4000, 0, 0); // expect: wh=safe
    TT_IP_SFPNOP(nullptr);
    TTI_SFPSTORE(0, 0, 3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TT_IP_INSN(nullptr, TT_OP_SFPSTORE(0, 0, 3, 0), 0, 0, 0);
}

inline void through_the_built_in(std::uint32_t word) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    __builtin_rvtt_ttinsn(nullptr, TT_OP_SFPSTORE(0, 0, 3, 0), 0, 0, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    __builtin_rvtt_ttinsn(ckernel::instrn_buffer, TT_OP_SFPNOP);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    __builtin_rvtt_ttinsn(ckernel::instrn_buffer, true, TT_OP_SFPSTORE(0, 0, 3, 0));
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-word
    __builtin_rvtt_ttinsn(ckernel::instrn_buffer, word); // expect: wh=uncertain
}

volatile std::uint32_t* const PORT = reinterpret_cast<volatile std::uint32_t*>(0xFFE40000);

struct Queue {
    volatile std::uint32_t& port;
    void push(std::uint32_t word) { port = word; }
};

inline void push(volatile std::uint32_t* port, std::uint32_t word) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    *port = word;
    TTI_SFPNOP;
}

inline void through_the_address() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    *reinterpret_cast<volatile std::uint32_t*>(INSTRN_BUF_BASE) = TT_OP_SFPSTORE(0, 0, 3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    PORT[0] = TT_OP_SFPNOP;
    TTI_SFPSTORE(0, 0, 3, 0);
    Queue queue{instrn_buffer[0]};
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    queue.push(TT_OP_SFPSTORE(0, 0, 3, 0));
    push(instrn_buffer, TT_OP_SFPSTORE(0, 0, 3, 0));
    *PORT = TT_OP_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TTI_SFPSTORE(0, 0, 3, 0);
}

std::uint32_t table[4];

inline void through_an_unknown_pointer(volatile std::uint32_t* somewhere, std::uint32_t* memory, std::uint32_t word) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    somewhere[0] = TT_OP_SFPSTORE(0, 0, 3, 0);
    TTI_SFPNOP;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    *somewhere = TT_OP_SFPNOP;
    TTI_SFPSTORE(0, 0, 3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-word
    *somewhere = word;
    TTI_SFPNOP;
    *somewhere = TT_OP_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    TTI_SFPSTORE(0, 0, 3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    *somewhere = 1;
    *memory = word;
    table[1] = TT_OP_SFPSTORE(0, 0, 3, 0);
    TTI_SFPNOP;
}

inline void emit(std::uint32_t word) {
    if (__builtin_constant_p(word)) TTI_INSN(word);
    else TT_INSN(word);
}

inline void whether_constant_or_not(int n) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    emit(TT_OP_SFPSTORE(0, 0, 3, 0));
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    emit(TT_OP_SFPNOP);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    if (__builtin_constant_p(n)) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, 3, 0);
}
