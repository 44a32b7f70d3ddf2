// arch: wh
// One line of a class template is a different instruction in each instantiation.
template <std::uint32_t FIRST>
struct Bank {
    static constexpr std::uint32_t RESULT = FIRST + 1;

    static void scale() { TTI_SFPMULI(0x4000, RESULT, 0); } // expect: wh=hazard

    static void store() { TTI_SFPSTORE(RESULT, 0, ADDR_MOD_3, 0); }
};

inline void as_the_producer()
{
    Bank<0>::scale();
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    Bank<2>::scale();
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void as_the_consumer()
{
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    Bank<0>::store();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Bank<2>::store();
}

template <std::uint32_t FIRST>
struct Derived : Bank<FIRST> {
    using Base = Bank<FIRST>;
    enum { NEXT = FIRST + 1 };

    static void store_enumerator() { TTI_SFPSTORE(NEXT, 0, ADDR_MOD_3, 0); }

    static void store_through_alias() { TTI_SFPSTORE(Base::RESULT, 0, ADDR_MOD_3, 0); }

    static void store_in_lambda() { [] { TTI_SFPSTORE(Bank<FIRST>::RESULT, 0, ADDR_MOD_3, 0); }(); }
};

inline void other_spellings()
{
    Derived<0>::store_enumerator();
    Derived<0>::store_through_alias();
    Derived<0>::store_in_lambda();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Derived<2>::store_enumerator();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Derived<2>::store_through_alias();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Derived<2>::store_in_lambda();
}

template <std::uint32_t FIRST>
struct Pair {
    enum { LOW = FIRST, HIGH };

    static void scale() { TTI_SFPMULI(0x4000, LOW, 0); } // expect: wh=hazard

    static void store() { TTI_SFPSTORE(HIGH, 0, ADDR_MOD_3, 0); }
};

inline void enumerators_of_two_instantiations_meet()
{
    Pair<1>::scale();
    Pair<0>::store();
    TTI_SFPMULI(0x4000, 5, 0); // expect: wh=safe
    TTI_SFPSTORE(Pair<5>::HIGH, 0, ADDR_MOD_3, 0);
}

template <std::uint32_t FIRST>
struct Outer {
    std::uint32_t low = FIRST, high = FIRST + 1;

    struct Inner {
        enum { LOW = FIRST, HIGH };

        static void scale() { TTI_SFPMULI(0x4000, FIRST, 0); } // expect: wh=hazard

        static void scale_low() { TTI_SFPMULI(0x4000, LOW, 0); } // expect: wh=hazard

        static void store() { TTI_SFPSTORE(FIRST + 1, 0, ADDR_MOD_3, 0); }

        static void store_high() { TTI_SFPSTORE(HIGH, 0, ADDR_MOD_3, 0); }
    };
};

inline void arguments_that_arrive_through_a_nested_class_or_an_object()
{
    Outer<1>::Inner::scale();
    Outer<0>::Inner::store();
    Outer<1>::Inner::scale_low();
    Outer<0>::Inner::store_high();
    Outer<1> one;
    Outer<0> other;
    TT_SFPMULI(0x4000, one.low, 0); // expect: wh=hazard
    TT_SFPSTORE(other.high, 0, ADDR_MOD_3, 0);
}
