from reassess.simulate import World, simulate


def test_tidy_tables_count_every_kind_but_general_as_violent():
    agency = simulate(200, World(rates={"robbery": 0.2, "general": 0.2}))
    assert agency.study["outcomes"] == {"any": ["robbery", "general"], "violent": ["robbery"]}
