using System;

namespace Vrflow.Core
{
    /// <summary>A stream at one scene time.</summary>
    public sealed class Instant
    {
        /// <summary>Of the knots that it was last interpolated from.</summary>
        internal (long First, long Last) Serials;

        public Instant(int modes) => Coefficients = new float[modes + 1];

        /// <summary>The coefficient of each mode, and then the error estimate or NaN.</summary>
        public float[] Coefficients { get; }

        /// <summary>Rises whenever they change. It is 0 until there are any.</summary>
        public int Version { get; internal set; }

        public double Time { get; internal set; }
    }

    /// <summary>A stream's knots through time (docs/protocol.md, "Time"). Any thread may call it.</summary>
    public sealed class Timeline
    {
        const int Capacity = Protocol.MaxKnotsHeld;

        sealed class Knot
        {
            public double Time;
            public bool StartsRun;
            public long Serial;
            public float[] Values;
        }

        readonly Knot[] ring = new Knot[Capacity];
        readonly int modes;
        int oldest, count;
        long serial;
        double lastWall = double.PositiveInfinity;

        public Timeline(int modes) => this.modes = modes;

        /// <summary>Wall seconds by which `Play` trails the present.</summary>
        public double Behind { get; private set; }

        Knot this[int index] => ring[(oldest + index) % Capacity];

        public void Clear()
        {
            lock (ring) (count, Behind) = (0, 0);
        }

        public void Add(in KnotsUpdate update, KnotReader knots)
        {
            double start = update.Start, spacing = update.Spacing;
            ArraySegment<byte> errors = update.Error;
            if (errors.Count != 0 && errors.Count != 4 * knots.Count)
                throw new ProtocolException($"{knots.Count} knots come with {errors.Count} bytes of error estimates");
            lock (ring)
            {
                while (count > 0 && this[count - 1].Time > start - spacing / 2) count--;
                for (int k = 0; k < knots.Count; k++)
                {
                    if (count == Capacity) (oldest, count) = ((oldest + 1) % Capacity, count - 1);
                    Knot knot = ring[(oldest + count) % Capacity] ??= new Knot { Values = new float[modes + 1] };
                    (knot.Time, knot.Serial) = (start + k * spacing, ++serial);
                    double step = count == 0 ? 0 : knot.Time - this[count - 1].Time;
                    knot.StartsRun = step <= 0 || step > Protocol.Gap * spacing;
                    knots.Coefficients(k, knot.Values);
                    knot.Values[modes] =
                        errors.Count == 0 ? float.NaN : BitConverter.ToSingle(errors.Array, errors.Offset + 4 * k);
                    count++;
                }
            }
        }

        /// <summary>Evaluates at the nearest time to `t` that has knots. With none, it leaves `target` alone.</summary>
        public bool At(double t, Instant target)
        {
            lock (ring)
            {
                if (count == 0) return false;
                int after = 0;
                for (int top = count - 1; after < top;)
                {
                    int middle = (after + top) / 2;
                    if (this[middle].Time < t) after = middle + 1;
                    else top = middle;
                }
                int first = after, last = after;
                while (first > Math.Max(0, after - 3) && !this[first].StartsRun) first--;
                while (last < Math.Min(count - 1, after + 3) && !this[last + 1].StartsRun) last++;
                t = Math.Clamp(t, this[first].Time, this[last].Time);
                first = Math.Max(first, Math.Min(after - 2, last - 3));
                Interpolate(t, first, Math.Min(4, last - first + 1), target);
                return true;
            }
        }

        /// <summary>
        /// Like `At`, for a picture seen at this server wall time, as far behind as the link requires.
        /// If the client was `heldUp`, its frames may be waiting unread, and the link is not to blame.
        /// </summary>
        public bool Play(in SceneClock clock, double wall, bool stale, bool heldUp, Instant target)
        {
            lock (ring)
            {
                bool running = !stale && !clock.Paused;
                Behind = running ? Math.Max(0, Behind - Protocol.CatchUp * Math.Max(0, wall - lastWall)) : 0;
                lastWall = wall;
                double t = clock.At(wall - Behind);
                if (!At(t, target)) return false;
                if (running && !heldUp)
                    Behind = Math.Clamp(Behind + (t - target.Time) / clock.Rate, 0, Protocol.MaxBehind);
                return true;
            }
        }

        /// <summary>Lagrange's polynomial through `used` knots.</summary>
        void Interpolate(double t, int first, int used, Instant target)
        {
            (long, long) serials = (this[first].Serial, this[first + used - 1].Serial);
            if (target.Time == t && target.Serials == serials) return;
            (target.Time, target.Serials, target.Version) = (t, serials, target.Version + 1);
            float[] sums = target.Coefficients;
            Array.Clear(sums, 0, sums.Length);
            for (int i = first; i < first + used; i++)
            {
                double weight = 1;
                for (int j = first; j < first + used; j++)
                    if (j != i) weight *= (t - this[j].Time) / (this[i].Time - this[j].Time);
                (float share, float[] values) = ((float)weight, this[i].Values);
                for (int m = 0; m < sums.Length; m++) sums[m] += share * values[m];
            }
        }
    }
}
