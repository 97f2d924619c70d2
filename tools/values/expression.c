#include "values/expression.h"

#include "symbols/die.h"
#include "values/library_types.h"

/* libstdc++'s old string keeps its length, its capacity and a count before its text. */
enum { OLD_STRING_HEAD_BYTES = 24 };

struct object {
    struct type type;
    struct storage storage;
    unsigned bits; /* 0 unless it is a bit-field. */
};

static struct object follow_pointer(const struct object *pointer)
{
    return (struct object){type_target(pointer->type),
                           storage_in_memory(storage_read(&pointer->storage, 64)), 0};
}

static void select_field(struct object *object, const struct field *field)
{
    object->type = field->type;
    object->storage = field->has_offset ? storage_advance(object->storage, field->first_bit)
                                        : (struct storage){0};
    object->bits = field->bits;
}

/* A reference stands for what it refers to, and a smart pointer for its pointer. */
static void look_through(struct object *object, bool wants_pointer)
{
    struct field pointer;

    if (object->type.kind == TYPE_REFERENCE)
        *object = follow_pointer(object);
    if (wants_pointer && library_find_pointer(object->type, &pointer))
        select_field(object, &pointer);
}

static char *describe_record(struct type *record)
{
    int tag = dwarf_tag(&record->die);
    const char *word = tag == DW_TAG_union_type   ? "union"
                       : tag == DW_TAG_class_type ? "class"
                                                  : "struct";

    if (!*die_name(&record->die))
        return g_strdup_printf("the %s", word);
    return g_strdup_printf("%s %s", word, die_name(&record->die));
}

static char *complain_of_declaration(struct type *record)
{
    g_autofree char *name = describe_record(record);

    return g_strdup_printf("the debug data has no single definition of %s", name);
}

static bool has_name(const struct field *field, const void *name)
{
    return g_str_equal(field->name, name);
}

static char *apply_field(struct object *object, const char *name)
{
    struct field field;

    if (object->type.kind != TYPE_RECORD)
        return g_strdup_printf("what comes before '%s' has no fields", name);
    if (!type_complete(&object->type))
        return complain_of_declaration(&object->type);
    if (!type_find_field(object->type, has_name, name, false, &field)) {
        g_autofree char *record = describe_record(&object->type);

        return g_strdup_printf("there is no field '%s' in %s", name, record);
    }
    select_field(object, &field);
    return NULL;
}

static char *apply_index(struct object *object, uint64_t index)
{
    if (object->type.kind == TYPE_POINTER)
        *object = follow_pointer(object);
    else if (object->type.kind == TYPE_ARRAY)
        object->type = type_target(object->type);
    else
        return g_strdup("it goes through a value that is not a pointer or an array");
    if (index > 0 && !type_complete(&object->type))
        return complain_of_declaration(&object->type);
    if (object->type.kind == TYPE_VOID || (index > 0 && object->type.bytes == 0))
        return g_strdup("it goes through a pointer to an unknown type");
    object->storage = storage_advance(object->storage, index * object->type.bytes * 8);
    return NULL;
}

/* As in gdb, a dot and an arrow each do what the type needs. */
static char *apply_step(struct object *object, const struct step *step)
{
    char *complaint = NULL;

    look_through(object, step->kind != STEP_DOT);
    if (!step->field || object->type.kind == TYPE_POINTER || object->type.kind == TYPE_ARRAY)
        complaint = apply_index(object, step->index);
    return complaint || !step->field ? complaint : apply_field(object, step->field);
}

static char *complain_of_formal(const char *name, const GArray *formals)
{
    GString *complaint = g_string_new(NULL);
    guint count = formals->len - (formals_find(formals, RESULT_NAME) != NULL);

    if (g_str_equal(name, RESULT_NAME))
        return g_string_free(g_string_assign(complaint, "the function returns nothing"), FALSE);
    g_string_printf(complaint, "there is no parameter '%s'", name);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(complaint, "%s%s", i == 0 ? ", only " : ", ",
                               g_array_index(formals, struct formal, i).name);
    return g_string_free(complaint, FALSE);
}

static char *find_object(const struct expression *expression, const GArray *formals,
                         struct object *object)
{
    const struct formal *formal = formals_find(formals, expression->formal);
    char *complaint = NULL;

    if (!formal)
        return complain_of_formal(expression->formal, formals);
    *object = (struct object){formal->type, formal->storage, 0};
    for (guint i = 0; i < expression->steps->len && !complaint; i++)
        complaint = apply_step(object, &g_array_index(expression->steps, struct step, i));
    return complaint;
}

static struct dwell_place read_scalar(const struct object *object)
{
    return storage_read(&object->storage, object->bits ? object->bits : object->type.bytes * 8);
}

static bool plan_library_string(const struct object *object, struct dwell_value *value)
{
    enum string_layout layout = library_find_string(object->type).layout;

    if (layout == STRING_NONE)
        return false;

    struct storage rest = storage_advance(object->storage, 64);
    struct dwell_place first = storage_read(&object->storage, 64), second = storage_read(&rest, 64);
    struct storage head = storage_in_memory(place_add(first, -OLD_STRING_HEAD_BYTES));

    value->type = layout == STRING_LIBCXX ? DWELL_VALUE_LIBCXX_STRING : DWELL_VALUE_SIZED_STRING;
    if (layout == STRING_LIBCXX) {
        value->place = storage_address(&object->storage);
    } else if (layout == STRING_LENGTH_BEFORE_TEXT) {
        value->place = first;
        value->length = storage_read(&head, 64);
    } else {
        value->place = layout == STRING_POINTER_THEN_LENGTH ? first : second;
        value->length = layout == STRING_POINTER_THEN_LENGTH ? second : first;
    }
    return true;
}

static bool is_number(const struct type *type)
{
    return type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED || type->kind == TYPE_BOOLEAN ||
           (type->kind == TYPE_FLOAT && (type->bytes == 4 || type->bytes == 8));
}

static void plan_object(struct object object, struct planned_value *planned)
{
    static const uint8_t value_types[] = {
        [TYPE_SIGNED] = DWELL_VALUE_SIGNED,
        [TYPE_UNSIGNED] = DWELL_VALUE_UNSIGNED,
        [TYPE_BOOLEAN] = DWELL_VALUE_BOOLEAN,
        [TYPE_FLOAT] = DWELL_VALUE_FLOAT,
    };
    struct dwell_value *value = &planned->value;
    bool is_reference = object.type.kind == TYPE_REFERENCE;

    look_through(&object, false);
    planned->labels = type_labels(object.type);
    if (object.type.kind == TYPE_POINTER) {
        struct object target = follow_pointer(&object);

        if (plan_library_string(&target, value))
            return;
        value->type = object.type.is_text ? DWELL_VALUE_C_STRING : DWELL_VALUE_POINTER;
        value->place = read_scalar(&object);
    } else if (is_number(&object.type)) {
        value->type = value_types[object.type.kind];
        value->place = read_scalar(&object);
    } else if (object.type.kind == TYPE_ARRAY && object.type.is_text) {
        value->type = DWELL_VALUE_C_STRING;
        value->place = storage_address(&object.storage);
        /* An array of one is the old way to write one of any length. */
        if (object.type.bytes > 1)
            value->length = place_at(DWELL_BASE_CONSTANT, object.type.bytes);
    } else if (!plan_library_string(&object, value) &&
               (is_reference || object.type.kind == TYPE_ARRAY)) {
        value->type = DWELL_VALUE_POINTER;
        value->place = storage_address(&object.storage);
    }
}

/* `length` is NULL if the text ends with a NUL. */
static char *plan_text(struct object text, struct object *length, struct planned_value *planned)
{
    look_through(&text, true);
    if (text.type.kind != TYPE_POINTER && text.type.kind != TYPE_ARRAY)
        return g_strdup("only a pointer or an array can be shown as a string");
    if (length) {
        look_through(length, false);
        if (length->type.kind != TYPE_SIGNED && length->type.kind != TYPE_UNSIGNED)
            return g_strdup("what follows '@' is not an integer");
        planned->value.length = read_scalar(length);
    }
    planned->labels = g_strdup("");
    planned->value.type = length ? DWELL_VALUE_SIZED_STRING : DWELL_VALUE_C_STRING;
    planned->value.place =
        text.type.kind == TYPE_ARRAY ? storage_address(&text.storage) : read_scalar(&text);
    return NULL;
}

static void finish(struct planned_value *planned, const char *name)
{
    struct dwell_value *value = &planned->value;

    if (value->place.base == DWELL_BASE_NONE ||
        (value->type == DWELL_VALUE_SIZED_STRING && value->length.base == DWELL_BASE_NONE))
        value->place = value->length = (struct dwell_place){.base = DWELL_BASE_NONE};
    value->is_return = g_str_equal(name, RESULT_NAME);
    planned->name = g_strdup(name);
}

struct planned_value expression_plan_formal(const struct formal *formal)
{
    struct planned_value planned = {0};

    plan_object((struct object){formal->type, formal->storage, 0}, &planned);
    finish(&planned, formal->name);
    return planned;
}

char *expression_plan(const struct expression *expression, const GArray *formals,
                      struct planned_value *planned)
{
    const struct expression *counter = expression->length;
    struct object object = {0}, length = {0};
    char *complaint = find_object(expression, formals, &object);

    *planned = (struct planned_value){0};
    if (!complaint && counter)
        complaint = find_object(counter, formals, &length);
    if (complaint)
        return complaint;
    if (counter &&
        g_str_equal(expression->formal, RESULT_NAME) != g_str_equal(counter->formal, RESULT_NAME))
        return g_strdup("'@' cannot join an argument and the return value");
    if (!counter && !expression->is_text)
        plan_object(object, planned);
    else if ((complaint = plan_text(object, counter ? &length : NULL, planned)))
        return complaint;
    finish(planned, expression_name(expression));
    return NULL;
}

void planned_value_clear(void *planned)
{
    g_free(((struct planned_value *)planned)->name);
    g_free(((struct planned_value *)planned)->labels);
}
