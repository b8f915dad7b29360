#nullable enable
namespace Migrator;

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization;

/// <summary>A value from migrator, as `Expect`, `Act` and `Encode` get one.</summary>
sealed class Sent(JsonElement json)
{
    public object? As(Type type) => Convert(Decoder.Decode(json), type);

    static object? Convert(object? value, Type type)
    {
        if (value is null || type.IsInstanceOfType(value)) return value;
        if (type.IsAssignableTo(typeof(ITuple)) && value is List<object?> items)
            return Activator.CreateInstance(type, [.. items.Zip(type.GenericTypeArguments, Convert)]);
        if (type == typeof(BigInteger) && value is long whole) return new BigInteger(whole);
        JsonSerializerOptions options = new()
        {
            IncludeFields = true,
            NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals,
            Converters = { new JsonStringEnumConverter() },
        };
        return JsonSerializer.SerializeToElement(value, options).Deserialize(type, options);
    }
}

/// <summary>Reads JSON as dictionaries, lists, sets, texts and numbers.</summary>
static class Decoder
{
    public static readonly JsonDocumentOptions Options = new() { MaxDepth = 1000 };
    static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    /// <summary>From migrator, where an object with the key `$` is a tagged value.</summary>
    public static object? Decode(JsonElement json) =>
        json.ValueKind == JsonValueKind.Object && json.TryGetProperty("$", out var tag) ? Tagged(tag, json) : Read(json, Decode);

    /// <summary>From the game, where it is not.</summary>
    public static object? Plain(JsonElement json) => Read(json, Plain);

    static object? Read(JsonElement json, Func<JsonElement, object?> child) => json.ValueKind switch
    {
        JsonValueKind.Object => json.EnumerateObject().ToDictionary(each => (object)each.Name, each => child(each.Value)),
        JsonValueKind.Array => json.EnumerateArray().Select(child).ToList(),
        JsonValueKind.String => json.GetString(),
        JsonValueKind.Number => Number(json.GetRawText()),
        JsonValueKind.True or JsonValueKind.False => json.GetBoolean(),
        _ => null,
    };

    static object? Tagged(JsonElement tag, JsonElement json)
    {
        if (!json.TryGetProperty("v", out var value)) return null;
        return tag.GetString() switch
        {
            "map" => value.EnumerateArray().ToDictionary(pair => Decode(pair[0])!, pair => Decode(pair[1])),
            "set" => value.EnumerateArray().Select(Decode).ToHashSet(),
            "int" or "float" => Number(value.GetString()!),
            "decimal" => decimal.TryParse(value.GetString(), NumberStyles.Float, Invariant, out var exact)
                ? exact
                : Number(value.GetString()!),
            "fraction" => value.GetString()!.Split('/').Select(part => double.Parse(part, Invariant)).Aggregate((a, b) => a / b),
            "bytes" => Convert.FromHexString(value.GetString()!),
            var other => throw new Misuse($"this worker does not know the tag `{other}`. Copy a newer one"),
        };
    }

    static object Number(string digits)
    {
        if (long.TryParse(digits, Invariant, out var small)) return small;
        if (BigInteger.TryParse(digits, NumberStyles.Integer, Invariant, out var large)) return large;
        return double.Parse(digits, Invariant);
    }
}
