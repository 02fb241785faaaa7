/* The protobuf wire format, read in place. A malformed field ends its message and marks it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct pb_message {
    const unsigned char *at, *end;
    bool malformed;
};

struct pb_field {
    uint32_t number;
    uint64_t value;          /* a varint, or the bits of a fixed-size field */
    struct pb_message inner; /* a string or a message; empty for other fields */
};

static inline size_t pb_size(struct pb_message message)
{
    return (size_t)(message.end - message.at);
}

static inline uint64_t pb_varint(struct pb_message *message)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && message->at < message->end; shift += 7) {
        const unsigned char byte = *message->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    message->malformed = true;
    return 0;
}

static inline bool pb_next(struct pb_message *message, struct pb_field *field)
{
    enum { VARINT, FIXED64, BYTES, FIXED32 = 5 };
    if (message->at == message->end || message->malformed)
        return false;
    const uint64_t key = pb_varint(message);
    const int type = (int)(key & 7);
    *field = (struct pb_field){(uint32_t)(key >> 3), 0, {message->end, message->end, false}};
    if (type == VARINT) {
        field->value = pb_varint(message);
        return !message->malformed;
    }
    uint64_t size = type == FIXED64 ? 8 : 4;
    if (type == BYTES)
        size = pb_varint(message);
    message->malformed |=
        size > pb_size(*message) || (type != FIXED64 && type != BYTES && type != FIXED32);
    if (message->malformed)
        return false;
    if (type == BYTES)
        field->inner = (struct pb_message){message->at, message->at + size, false};
    else
        memcpy(&field->value, message->at, size);
    message->at += size;
    return true;
}

/* The first field of that number, or an empty one. */
static inline struct pb_field pb_find(struct pb_message message, uint32_t number)
{
    struct pb_field field;
    while (pb_next(&message, &field))
        if (field.number == number)
            return field;
    return (struct pb_field){0, 0, {message.end, message.end, false}};
}
