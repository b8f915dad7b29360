#nullable enable
namespace Migrator;

using System;

/// <summary>The clock and the dice, for code that has no `Context` at hand.</summary>
public static class Pinned
{
    /// <summary>Stands still until `Context.Advance` moves it. `DateTime.Now` does not follow it.</summary>
    public static TimeProvider Time => Clock;

    /// <summary>Seeded before each call. `new Random()` and `Random.Shared` are not.</summary>
    public static Random Random => Dice;

    internal static readonly StillClock Clock = new();
    internal static readonly SeededDice Dice = new();
}

sealed class StillClock : TimeProvider
{
    public double Advanced;
    public bool WasRead;
    DateTimeOffset now;

    public void Set(double seconds) => now = DateTimeOffset.UnixEpoch + Span(seconds);

    public void Advance(double seconds) => (now, Advanced) = (now + Span(seconds), Advanced + seconds);

    public override DateTimeOffset GetUtcNow()
    {
        WasRead = true;
        return now;
    }

    public override long GetTimestamp() => GetUtcNow().UtcTicks;

    public override long TimestampFrequency => TimeSpan.TicksPerSecond;

    // A double holds today's date to about a microsecond.
    static TimeSpan Span(double seconds) => TimeSpan.FromMicroseconds(checked((long)Math.Round(seconds * 1e6)));
}

/// <summary>The game keeps this one object, while the generator behind it is replaced.</summary>
sealed class SeededDice : Random
{
    Random dice = new(0);

    // Random drops the sign of its seed, so a cast would make 1 and 2^32 - 1 the same.
    public void Seed(uint seed) => dice = new((int)(unchecked(seed * 0x9E3779B97F4A7C15) >> 33));

    public override int Next() => dice.Next();
    public override int Next(int maxValue) => dice.Next(maxValue);
    public override int Next(int minValue, int maxValue) => dice.Next(minValue, maxValue);
    public override long NextInt64() => dice.NextInt64();
    public override long NextInt64(long maxValue) => dice.NextInt64(maxValue);
    public override long NextInt64(long minValue, long maxValue) => dice.NextInt64(minValue, maxValue);
    public override float NextSingle() => dice.NextSingle();
    public override double NextDouble() => dice.NextDouble();
    public override void NextBytes(byte[] buffer) => dice.NextBytes(buffer);
    public override void NextBytes(Span<byte> buffer) => dice.NextBytes(buffer);
    protected override double Sample() => dice.NextDouble();
}
