// arch: wh
// switch and goto.
enum Op { ADD, MUL = 4, NEG };

inline void falls_through(Op op) {
    switch (op) {
        case ADD:
            TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
            [[fallthrough]];
        case MUL:
            TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
            break;
        default:
            break;
    }
}

inline void all_cases(Op op) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    switch (op) {
        case ADD:
        case MUL:
            TTI_SFPNOP;
            break;
        case NEG: {
            TTI_SFPNOP;
            break;
        }
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void missing_case(int op) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    switch (op) {
        case 0:
            TTI_SFPNOP;
            break;
        case 1:
            TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void default_first(int op) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    switch (op) {
        default:
            TTI_SFPNOP;
            break;
        case 1:
            TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void continue_in_switch() {
    for (int i = 0; i < 3; i++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        switch (i) {
            case 1:
                continue;
            default:
                break;
        }
        TTI_SFPNOP;
    }
}

inline void switch_then_if(int op) {
    switch (op) {
        case 2:
            TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
            break;
        default:
            break;
    }
    if (op == 2) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void unreachable_default(int op) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    switch (op) {
        case 0:
            TTI_SFPNOP;
            break;
        default:
            __builtin_unreachable();
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void over_padding(bool skip) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (skip) goto store;
    TTI_SFPNOP;
store:
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void onto_padding(bool skip) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if (skip) goto pad;
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
pad:
    TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void backwards(int n) {
again:
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (--n > 0) goto again;
    TTI_SFPNOP;
}

inline void backwards_padded(int n) {
again:
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    TTI_SFPNOP;
    if (--n > 0) goto again;
}

inline void out_of_loops(int n) {
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < n; j++) {
            TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
            if (j == 2) goto done;
            TTI_SFPNOP;
        }
    }
    TTI_SFPNOP;
done:
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void into_a_block(bool skip) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    if (skip) goto inner;
    {
        TTI_SFPNOP;
    inner:
        TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    }
}
