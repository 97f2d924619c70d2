"""Where `record --args` finds values, and what it says about specs that do not fit."""

import pytest

import harness


@pytest.fixture
def program(build):
    return build("values/places.c", "values/hidden.c", instrument=False)


def plan(module, *specs, status=0):
    """Returns what the user is told."""
    return harness.run("sh", "-c", '"$@" >/dev/null', "sh", harness.DWELL, "plan-values", module,
                       *specs, status=status).stderr


@pytest.mark.parametrize(("spec", "complaint"), [
    (":a", "expected a function's name or a pattern at ':a'"),
    ("f:", "expected a parameter's name at the end"),
    ("f:a->", "expected a field's name at the end"),
    ("f:a[i]", "expected a number and ']'"),
    ("f:(int)a", "expected the one cast that there is, (char *), at 'int)a'"),
    ("f:a+1", "expected ',' or the end at '+1'"),
    ("f:int a,b", "expected a type and a name, as in the first item, at 'b'"),
    ("f:struct s a", "expected an integer, floating-point or pointer type"),
    ("f:char *", "expected a parameter's name at the end"),
    ("f:int a,int a", "expected a name that is not taken at 'a'"),
])
def test_bad_syntax_is_refused(program, spec, complaint):
    assert complaint in plan(program, spec, status=2)


@pytest.mark.parametrize(("spec", "complaint"), [
    ("fields:c->command->nmae", "there is no field 'nmae' in struct command"),
    ("counted:n", "there is no parameter 'n', only buffer, size"),
    ("counted:*buffer", "a pointer to an unknown type"),
    ("counted:size.x", "what comes before 'x' has no fields"),
    ("counted:size@buffer", "only a pointer or an array can be shown as a string"),
    ("counted:return", "the function returns nothing"),
    ("_start", "_start in places has no debug data"),
])
def test_a_spec_that_fits_no_function_is_explained(program, spec, complaint):
    assert complaint in plan(program, spec)


def test_a_spec_that_fits_some_functions_is_not_remarked_on(program):
    assert plan(program, "*:c->ready", "*", "absent") == ""
