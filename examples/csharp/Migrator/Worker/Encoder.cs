#nullable enable
namespace Migrator;

using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Encodings.Web;
using System.Text.Json;
using System.Text.Json.Nodes;
using Entry = (object? Key, object? Value);

/// <summary>Writes a value as JSON, with a tag for what JSON would lose.</summary>
sealed class Encoder(int maxDepth = int.MaxValue)
{
    readonly HashSet<object> parents = new(ReferenceEqualityComparer.Instance);
    readonly List<object?> path = [];

    public static bool IsDotNets(Type type) => type.Namespace?.Split('.')[0] == "System";

    public string Encode(object? value) => value switch
    {
        null => "null",
        bool truth => truth ? "true" : "false",
        string or char or Guid or Uri or Version or System.Text.StringBuilder => Quote(value.ToString()!),
        // By name, so that a renumbering which turns one member into another shows.
        Enum member => member.ToString() == member.ToString("D") ? Whole(member.ToString()) : Quote(member.ToString()),
        int or long or short or sbyte or uint or ulong or ushort or byte or nint or nuint => Whole(Text(value)),
        BigInteger or Int128 or UInt128 => Whole(Text(value)),
        double or float or Half => Real(Text(value)),
        decimal => Tag("decimal", Quote(Text(value))),
        byte[] bytes => Tag("bytes", Quote(Convert.ToHexString(bytes))),
        DateTime or DateTimeOffset or DateOnly or TimeOnly => Quote(Text(value, "O")),
        TimeSpan span => Encode(span.TotalSeconds),
        JsonElement json => Encode(Decoder.Plain(json)),
        JsonDocument json => Encode(json.RootElement),
        JsonNode json => Encode(JsonElement.Parse(json.ToJsonString(), Decoder.Options)),
        MemberInfo member => Quote(member.Name),
        Delegate or Random or TimeProvider or Context => Quote(value.GetType().Name),
        _ => Container(value),
    };

    string Container(object value)
    {
        if (!parents.Add(value)) throw Shape("contains itself");
        if (path.Count >= maxDepth) throw Shape($"is nested past the limit of {maxDepth} levels");
        var text = value switch
        {
            ITuple tuple => List(Enumerable.Range(0, tuple.Length).Select(index => Child(index, tuple[index]))),
            IDictionary map => Map(map.Keys.Cast<object>().Select(key => ((object?)key, map[key]))),
            IEnumerable pairs when Is(value, typeof(IReadOnlyDictionary<,>), typeof(IDictionary<,>)) =>
                Map(pairs.Cast<object>().Select(Pair)),
            IEnumerable set when Is(value, typeof(IReadOnlySet<>), typeof(ISet<>)) =>
                Tag("set", List(Items(set).Order(StringComparer.Ordinal))),
            IEnumerable items => List(Items(items)),
            _ => Map(Fields(value)),
        };
        parents.Remove(value);
        return text;
    }

    /// <summary>Private ones too. No property is read: Vector3.normalized, for one, would never end.</summary>
    static IEnumerable<Entry> Fields(object value)
    {
        const BindingFlags Own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
        HashSet<string> taken = [];
        for (var type = value.GetType(); type is not null; type = type.BaseType)
            foreach (var field in type.GetFields(Own).Where(field => !field.FieldType.IsSubclassOf(typeof(Delegate))))
            {
                // The compiler calls a property's field `<Coins>k__BackingField`.
                var name = field.Name.TrimStart('<').Split('>')[0];
                yield return (taken.Add(name) ? name : $"{type.Name}.{name}", field.GetValue(value));
            }
    }

    string Map(IEnumerable<Entry> entries)
    {
        var pairs = entries.Select(entry => (Key: Child("key", entry.Key), Value: Child(entry.Key, entry.Value))).ToArray();
        return pairs.All(pair => pair.Key[0] == '"' && pair.Key != "\"$\"")
            ? $"{{{string.Join(',', pairs.Select(pair => $"{pair.Key}:{pair.Value}"))}}}"
            : Tag("map", List(pairs.Select(pair => List([pair.Key, pair.Value]))));
    }

    IEnumerable<string> Items(IEnumerable items) => items.Cast<object?>().Select((item, index) => Child(index, item));

    string Child(object? key, object? value)
    {
        path.Add(key);
        var text = Encode(value);
        path.RemoveAt(path.Count - 1);
        return text;
    }

    Misuse Shape(string problem) => new($"it {problem}, at {string.Join('.', path.Take(8))}", "shape");

    static Entry Pair(object pair) =>
        (pair.GetType().GetProperty("Key")!.GetValue(pair), pair.GetType().GetProperty("Value")!.GetValue(pair));

    static bool Is(object value, params Type[] kinds) =>
        value.GetType().GetInterfaces().Any(each => each.IsGenericType && kinds.Contains(each.GetGenericTypeDefinition()));

    // Every reader of JSON keeps 15 digits.
    static string Whole(string digits) => digits.Length <= 15 ? digits : Tag("int", Quote(digits));

    static string Real(string digits) =>
        !char.IsDigit(digits[^1]) ? Tag("float", Quote(digits)) : digits.AsSpan().ContainsAny('.', 'E') ? digits : digits + ".0";

    static string Text(object value, string? format = null) => ((IFormattable)value).ToString(format, CultureInfo.InvariantCulture);

    static string Quote(string text) => $"\"{JavaScriptEncoder.Default.Encode(text)}\"";

    static string List(IEnumerable<string> items) => $"[{string.Join(',', items)}]";

    static string Tag(string kind, string value) => $$"""{"$":"{{kind}}","v":{{value}}}""";
}
