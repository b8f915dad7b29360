using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

/// <summary>
/// Dig for ores. The first of each kind earns a medal and a prize, and time away earns a coin a minute.
/// The engine's side hands it the clock, the dice and the folder for saves.
/// </summary>
public class Mine(TimeProvider time, Random dice)
{
    public static readonly string[] AllOres = ["tin", "gold"];
    public const int Prize = 50;

    // What earlier releases called things.
    static readonly Dictionary<string, string> Renamed = new() { };

    public Dictionary<string, int> Ores { get; } = [];
    public HashSet<string> Medals { get; } = [];
    public long Coins { get; private set; }
    long seen = time.GetUtcNow().ToUnixTimeSeconds();

    public void Dig(string ore)
    {
        Ores[ore] = Ores.GetValueOrDefault(ore) + dice.Next(1, 7);
        Award();
    }

    void Award()
    {
        foreach (var ore in Ores.Keys)
            if (Medals.Add("first_" + ore)) Coins += Prize;
    }

    public void ComeBack()
    {
        var now = time.GetUtcNow().ToUnixTimeSeconds();
        (Coins, seen) = (Coins + (now - seen) / 60, now);
        Award();
    }

    public void Save(string folder) => File.WriteAllLines(Path.Combine(folder, "mine.txt"),
    [
        $"coins {Coins}",
        $"seen {seen}",
        .. Ores.Select(ore => $"ore {ore.Key} {ore.Value}"),
        .. Medals.Select(medal => $"medal {medal}"),
    ]);

    public Mine Load(string folder)
    {
        foreach (var row in File.ReadLines(Path.Combine(folder, "mine.txt")).Select(line => line.Split(' ')))
        {
            var name = Renamed.GetValueOrDefault(row[1], row[1]);
            switch (row[0])
            {
                case "ore": Ores[name] = int.Parse(row[2]); break;
                case "medal": Medals.Add(name); break;
                case "coins": Coins = long.Parse(name); break;
                case "seen": seen = long.Parse(name); break;
            }
        }
        return this;
    }
}
