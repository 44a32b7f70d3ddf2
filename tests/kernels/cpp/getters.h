// arch: wh
// An operand that no rule reads is evaluated only if it may change something.
struct Cursor {
    std::uint32_t reg = 0;

    std::uint32_t factor() const { return 4 * reg; }

    std::uint32_t advance() { return reg++; }
};

struct Kernel {
    Cursor cursor;

    void look() const { TT_SFPADDI(cursor.factor(), 5, 0); TTI_SFPNOP; }

    void move() { TT_SFPADDI(cursor.advance(), 5, 0); TTI_SFPNOP; }
};

inline void only_a_method_that_is_not_const_moves_the_cursor()
{
    Kernel kernel{Cursor{0}};
    kernel.look();
    TT_SFPMULI(0x4000, kernel.cursor.reg, 0); // expect: wh=safe
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
    kernel.move();
    TT_SFPMULI(0x4000, kernel.cursor.reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

struct CountingCursor {
    mutable std::uint32_t reads = 0;

    std::uint32_t factor() const { return reads++; }
};

struct CountingKernel {
    CountingCursor cursor;

    void look() const { TT_SFPADDI(cursor.factor(), 5, 0); TTI_SFPNOP; }
};

inline void a_mutable_field_changes_in_a_const_method()
{
    CountingKernel kernel{CountingCursor{0}};
    kernel.look();
    TT_SFPMULI(0x4000, kernel.cursor.reads, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

struct PaddingCursor {
    std::uint32_t factor() const
    {
        TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
        return 0;
    }
};

struct IssuingKernel {
    PaddingCursor cursor;

    void store() const { TT_SFPADDI(cursor.factor(), 1, 0); TTI_SFPNOP; }
};

inline void a_getter_can_issue_instructions()
{
    IssuingKernel kernel;
    kernel.store();
}
