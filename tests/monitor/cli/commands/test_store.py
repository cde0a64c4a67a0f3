import getpass

from tests.support.stores import groups_in, quake, receive


def test_an_operator_merges_pins_splits_and_undoes(cli, log, store_path, tmp_path):
    receive(log, quake("a:x"), quake("b:y", 60))
    config = tmp_path / "settings.toml"
    config.write_text(f'[store]\npath = "{store_path.name}"\n[[store.authority]]\nname = "b"\n')

    def store(*arguments):
        status, output, errors = cli("store", *arguments, "--config", config)
        assert status == 0, errors
        return output.splitlines() or errors

    assert store("merge", "x", "b:y", "--operator", "ann") == "quakeshade: logged as action 1: merge a:x, b:y\n"
    assert store("show", "x")[1].split()[5:] == ["b", "y", "preferred:", "the", "authority", "for", "the", "region"]
    store("pin", "x", "--operator", "bo")
    assert store("show", "y")[1].endswith("preferred: pinned by bo")
    store("split", "y", "--operator", "bo")
    assert groups_in(log) == [["a:x"], ["b:y"]]
    store("undo")
    assert groups_in(log) == [["a:x", "b:y"]]
    assert [" ".join(line.split()[2:]) for line in store("actions")[1:]] == [
        "ann merge a:x, b:y",
        "bo pin a:x",
        "bo split b:y from a:x",
        f"{getpass.getuser()} undo action 3",
    ]
