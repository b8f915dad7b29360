#nullable enable
namespace Migrator;

using System;

/// <summary>What an adapter's method gets if it has a parameter of this type.</summary>
public sealed class Context(string dir, uint seed, string revision, object? game)
{
    /// <summary>A folder for saves.</summary>
    public string Dir => dir;

    /// <summary>A fixed number, for a generator of the game's own.</summary>
    public uint Seed => seed;

    /// <summary>The name of the running build; in `Expect`, of the one that wrote the save.</summary>
    public string Revision => revision;

    /// <summary>The loaded game, in a scenario that is played on. Otherwise null.</summary>
    public object? Game
    {
        get
        {
            GameWasRead = true;
            return game;
        }
    }

    /// <inheritdoc cref="Pinned.Time"/>
    public TimeProvider Time => Pinned.Time;

    /// <inheritdoc cref="Pinned.Random"/>
    public Random Random => Pinned.Random;

    /// <summary>Moves the clock.</summary>
    public void Advance(double seconds) => Pinned.Clock.Advance(seconds);

    internal bool GameWasRead { get; private set; }
}
