#nullable enable
namespace Migrator;

using System;
using System.Collections;
using System.Linq;

static class Games
{
    /// <summary>
    /// Whether what `Resume` or `Act` returned is the next game. A plain collection may as well be a report of what
    /// the call did, so it must also hold most of what the game does.
    /// </summary>
    public static bool IsNext(object? result, object? game)
    {
        if (game is null or IConvertible || !game.GetType().IsInstanceOfType(result)) return false;
        if (game is not IEnumerable || !Encoder.IsDotNets(game.GetType())) return true;
        var (before, after) = (Parts(game), Parts(result).ToHashSet());
        return 2 * before.Count(after.Contains) > before.Length;
    }

    static object?[] Parts(object collection) =>
        [.. (collection is IDictionary map ? map.Keys : (IEnumerable)collection).Cast<object?>()];
}
