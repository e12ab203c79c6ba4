using System;
using System.Collections.Generic;
using System.Numerics;
using System.Threading;
using Vrflow.Core;

/// <summary>Runs the app at 90 pictures a second, and measures what its main thread does.</summary>
static class Timing
{
    /// <summary>
    /// Until the velocity and every layer are drawn, or else for so many seconds. The right hand sways meanwhile.
    /// </summary>
    public static object Run(Value request)
    {
        Senses senses = App.ReadSenses(request["senses"]);
        Rigid aim = senses.Right.Aim;
        bool untilReady = request["seconds"].IsNil;
        int most = (int)(90 * (untilReady ? 60 : request["seconds"].Double));
        List<float> seconds = new List<float>(most), bytes = new List<float>(most);
        double start = ServerClock.Local;
        long calls = CopyingGraphics.Calls;
        while (seconds.Count < most && !(untilReady && App.Presenter.Velocity != null && App.Presenter.Built))
        {
            senses.Right.Aim =
                new Rigid(aim.Position + 0.2f * MathF.Sin(seconds.Count / 40f) * Vector3.UnitX, aim.Rotation);
            long allocated = GC.GetAllocatedBytesForCurrentThread();
            double before = ServerClock.Local;
            App.Client.Update(0.03);
            App.Player.Update(senses, 1f / 90);
            App.Presenter.Draw();
            double after = ServerClock.Local;
            bytes.Add(GC.GetAllocatedBytesForCurrentThread() - allocated);
            seconds.Add((float)(after - before));
            Thread.Sleep(Math.Max(0, (int)(1000 * (start + seconds.Count / 90.0 - after))));
        }
        return new
        {
            seconds = seconds.ToArray(), bytes = bytes.ToArray(), elapsed = ServerClock.Local - start,
            calls = (CopyingGraphics.Calls - calls) / seconds.Count,
        };
    }

    /// <summary>Proves that this runtime counts allocations at all.</summary>
    public static object CountOfAKilobyte(Value request)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        GC.KeepAlive(new byte[1000]);
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }
}
